"""Reads and changes the tuned numbers in the text of include/weft/detail/cuda/tuning/."""

import re
from dataclasses import dataclass
from pathlib import Path

TUNING = Path("weft/detail/cuda/tuning")
SECTION = re.compile(r"^  struct (\w+)[^{\n]*\{\n(.*?)^  \};", re.MULTILINE | re.DOTALL)
SCALAR = re.compile(r"static constexpr (?P<type>int|double|std::\w+) (?P<name>\w+) =\s+(?P<value>[^;{]+);")
TILE = re.compile(r"(?:(?P<variable>\w+) =\s+)?\{\.(?:[^{}]|\{[^{}]*\})*\}")
TILE_FIELD = re.compile(r"\.(?P<name>\w+) = (?P<value>Architecture[^,]+|[\d.]+)")
BY_ARCHITECTURE = re.compile(r"Architecture >= (\d+) \? (\S+) : (\S+)")


@dataclass(frozen=True)
class Field:
    name: str  # "threads", or "tiles[0].k" in a list of tiles
    type: str
    value: float
    file: str
    span: tuple[int, int]  # of the value in the file's text

    @property
    def is_generic(self) -> bool:
        return self.file.startswith("generic/")

    def literal(self, value: float) -> str:
        return f"{value:.6g}" if self.type == "double" else str(int(value))


class Table:
    """The tuned numbers of one architecture: those of generic/, and over them those of its own file, if it has one."""

    def __init__(self, include: Path, capability: int) -> None:
        self.capability = capability
        folder = include / TUNING
        paths = [*sorted(folder.glob("generic/*.cuh")), *folder.glob(f"sm{capability}.cuh")]
        self.texts = {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
        self.sections: dict[str, dict[str, Field]] = {}
        for file, text in self.texts.items():
            for section in SECTION.finditer(text):
                if fields := self._fields(file, *section.span(2)):
                    self.sections.setdefault(section[1], {}).update({field.name: field for field in fields})

    def _fields(self, file: str, start: int, end: int) -> list[Field]:
        text = self.texts[file]
        fields = [
            Field(found["name"], found["type"], self._evaluate(found["value"]), file, found.span("value"))
            for found in SCALAR.finditer(text, start, end)
        ]
        for index, tile in enumerate(TILE.finditer(text, start, end)):
            for found in TILE_FIELD.finditer(text, *tile.span()):
                kind = "double" if found["name"].endswith(("_cycles", "_penalty")) else "int"
                name = f"{tile['variable'] or f'tiles[{index}]'}.{found['name']}"
                fields.append(Field(name, kind, self._evaluate(found["value"]), file, found.span("value")))
        return fields

    def _evaluate(self, expression: str) -> float:
        if choice := BY_ARCHITECTURE.fullmatch(expression):
            return float(choice[2] if 10 * self.capability >= int(choice[1]) else choice[3])
        return float(expression)

    def write_variant(self, include: Path, changes: dict[Field, float]) -> None:
        """Writes changed copies of the files into a folder that then goes first on the include path."""
        texts = dict(self.texts)
        for field in sorted(changes, key=lambda field: field.span, reverse=True):
            text = texts[field.file]
            texts[field.file] = text[: field.span[0]] + field.literal(changes[field]) + text[field.span[1] :]
        (include / TUNING / "generic").mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            (include / TUNING / file).write_text(text, encoding="utf-8")

    def override(self, section: str, changes: dict[Field, float]) -> str:
        """The section with these changes, as it would stand in the architecture's own file."""
        own = {field: field.value for field in self.sections[section].values() if not field.is_generic}
        if any("." in field.name for field in changes):
            lines = [f"  // {field.name} = {field.literal(value)}" for field, value in changes.items()]
            return "\n".join([f"  // Copy `struct {section}`, and change:", *lines])
        is_generic = any(field.is_generic for field in self.sections[section].values())
        lines = [
            f"    static constexpr {f.type} {f.name} = {f.literal(value)};" for f, value in (own | changes).items()
        ]
        return "\n".join(
            [f"  struct {section}{f' : generic_tuning::{section}' if is_generic else ''} {{", *lines, "  };"]
        )
