"""usage: step_aarch64.py PROGRAM FUNCTION-ADDRESS RECORDING

Steps through one call of a function under qemu, and writes a recording as `perf record
--call-graph dwarf` would, with a sample of the real registers and stack at every instruction.
Prints each sample's true stack up to that call, which it knows from having seen every call and
return. The program must print its /proc/self/maps before that call.
"""
import collections
import os
import shutil
import socket
import struct
import subprocess
import sys
import time

import perf_data as perf

LR, SP, PC = 30, 31, 32
Map = collections.namedtuple("Map", "path start size offset rights")


class Debugger:
    """As much of gdb's remote protocol as stepping takes."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        for _ in range(3000):
            if self.socket.connect_ex(path) == 0:
                return
            time.sleep(0.01)
        sys.exit("qemu does not listen")

    def ask(self, question):
        self.socket.sendall(b"+$%s#%02x" % (question.encode(), sum(question.encode()) % 256))
        answer = b""
        while answer[-3:-2] != b"#":
            answer += self.socket.recv(1 << 16) or sys.exit("qemu has gone")
        self.socket.sendall(b"+")
        return answer[answer.index(b"$") + 1 : -3].decode()

    def registers(self):
        return struct.unpack_from("<33Q", bytes.fromhex(self.ask("g")))

    def read(self, start, end):
        pieces = (self.ask(f"m{at:x},{min(2048, end - at):x}") for at in range(start, end, 2048))
        return bytes.fromhex("".join(pieces))


def is_call(instruction):
    return instruction >> 26 == 0b100101 or instruction & 0xFFFFFC1F == 0xD63F0000  # bl, blr


def is_return(instruction):
    return instruction & 0xFFFFF000 == 0xD65F0000  # ret, retaa, retab


def steps(debugger, top):
    """Yields the registers, the stack and the return addresses before each instruction."""
    registers = debugger.registers()
    returns = [registers[LR]]
    while returns:
        pc = registers[PC]
        yield registers, debugger.read(registers[SP], top), returns
        (instruction,) = struct.unpack("<I", debugger.read(pc, pc + 4))
        debugger.ask("s")
        registers = debugger.registers()
        if is_call(instruction):
            returns.append(pc + 4)
        elif is_return(instruction):
            returns.pop()


def read_maps(path):
    for line in open(path):
        span, rights, offset, *rest = line.split()
        start, end = (int(number, 16) for number in span.split("-"))
        yield Map(rest[-1], start, end - start, int(offset, 16), rights)


def in_file(address, maps):
    """The program is not position-independent, and comes first. A library starts at 0."""
    path = next(map.path for map in maps if 0 <= address - map.start < map.size)
    return address - (0 if path == maps[0].path else min(m.start for m in maps if m.path == path))


def main(program, address, recording):
    qemu = subprocess.Popen(
        [shutil.which("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", "-g", "qemu.socket", program],
        stdout=open("maps", "w"), env={})
    try:
        debugger = Debugger("qemu.socket")
        for command in f"Z0,{address},4", "c", f"z0,{address},4":
            debugger.ask(command)
        maps = list(read_maps("maps"))
        top = next(map.start + map.size for map in maps if map.path == "[stack]")
        event = perf.Event("instructions", type=0, config=1, registers=2**33 - 1,
                           fields=perf.USUAL | perf.REGS | perf.STACK)
        records = [event.mmap(*map[:4]) for map in maps if "x" in map.rights and map.path[0] == "/"]
        for number, (registers, stack, returns) in enumerate(steps(debugger, top), 1):
            size = perf.words(len(stack))
            records.append(event.sample(number, [perf.IN_USER], ip=registers[PC],
                                        registers=perf.words(2, *registers), stack=size + stack + size))
            calls = [registers[PC], *(address - 4 for address in reversed(returns))]
            print(*(f"{in_file(address, maps):x}" for address in calls))
    finally:
        qemu.kill()
        os.remove("qemu.socket")
    with open(recording, "wb") as file:
        file.write(perf.linux([event], records, {6: perf.counted("aarch64")}))


main(*sys.argv[1:])
