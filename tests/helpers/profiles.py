"""Writes pprof profiles field by field."""


def varint(value):
    value &= 2**64 - 1
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes(out) + bytes([value])


def field(number, value):
    """A number, bytes, or a list of numbers to pack."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, list):
        value = b"".join(map(varint, value))
    return varint(number << 3 | 2) + varint(len(value)) + value


class Profile:
    def __init__(self, *types):
        """Each type is "NAME/UNIT"."""
        self.strings = {"": 0}
        self.parts = []
        for name in types:
            self.add(1, *name.split("/"))

    def message(self, *values):
        """Fields numbered from 1; a str goes to the table, and None is left out."""
        return b"".join(
            field(number, self.strings.setdefault(value, len(self.strings)) if isinstance(value, str) else value)
            for number, value in enumerate(values, 1)
            if value is not None
        )

    def add(self, number, *values, more=b""):
        self.parts.append(field(number, self.message(*values) + more))

    def period(self, name, period):
        self.add(11, *name.split("/"))
        self.parts.append(field(12, period))

    def mapping(self, id, start, limit, offset, path, build_id=None):
        self.add(3, id, start, limit, offset, path, build_id)

    def location(self, id, *names, mapping=None, address=None):
        """Each name is "FUNCTION[ FILE LINE]", innermost first."""
        lines = b""
        for place, name in enumerate(names):
            name, file, line = (name.split() + [None, 0])[:3]
            self.add(5, id * 10 + place, name, None, file)
            lines += field(4, self.message(id * 10 + place, int(line or 0)))
        self.add(4, id, mapping, address, more=lines)

    def sample(self, locations, values, labels={}):
        pairs = [(key, value) if isinstance(value, str) else (key, None, value) for key, value in labels.items()]
        self.add(2, locations, values, more=b"".join(field(3, self.message(*pair)) for pair in pairs))

    def save(self, path):
        with open(path, "wb") as file:
            file.writelines(self.parts)
            file.writelines(field(6, text.encode()) for text in self.strings)
