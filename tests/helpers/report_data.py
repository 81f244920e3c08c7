"""Prints the data of sp-plot's report as JSON, with its tables, frames and pieces unpacked."""
import base64
import itertools
import json
import re
import sys
import zlib

page = open(sys.argv[1], encoding="utf-8").read()
data = json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script', page, re.S)[1])
packed = {name: zlib.decompress(base64.b64decode(text + "==")) for name, text in data.pop("packed").items()}


def numbers(name):
    value = shift = 0
    for byte in packed[name]:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value
            value = shift = 0


def changes(name):
    return itertools.accumulate(value >> 1 ^ -(value & 1) for value in numbers(name))


def records(**columns):
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


names = [line.split("\t")[0] for line in packed["names"].decode().split("\n")]
look_names = list(numbers("looks"))[::4]
looks, callees, new_callees = [0], {}, numbers("callees")
for distance, call in zip(numbers("parents"), numbers("calls")):
    known = callees.setdefault(looks[-distance], [])
    if call == len(known):
        known.append(next(new_callees))
    looks.append(known[call])

data.update(json.loads(packed["tables"]))
data["frames"] = records(number=numbers("frameNumbers"), begin=changes("frameBegins"),
                         length=numbers("frameLengths"), verdict=numbers("frameVerdicts"),
                         deadline=numbers("frameDeadlines"), phases=numbers("framePhaseCounts"))
chart = data["trackChart"]
data["tracks"] = [{"title": row["title"], "tid": row.get("tid"),
                   "items": [[begin, length, chart["names"][boxes[0][0]][0] or boxes[0][1]]
                             for begin, length, boxes in row["items"]]} for row in chart["rows"]]
data["pieces"] = records(leaf=(names[look_names[looks[node]]] for node in changes("nodes")),
                         begin=changes("times"), weight=numbers("weights"), frame=changes("frames"),
                         situation=numbers("situations"))
json.dump(data, sys.stdout)
