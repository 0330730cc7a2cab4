"""XML as a tree of local names and line numbers. No entity is ever expanded."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from xml.parsers import expat

from foreseal.support import limits
from foreseal.support.errors import InputError


@dataclass(slots=True)
class Node:
    name: str
    line: int
    attributes: dict[str, str]
    children: list["Node"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def all(self, name: str) -> Iterator["Node"]:
        return (child for child in self.children if child.name == name)

    def first(self, name: str) -> "Node | None":
        return next(self.all(name), None)

    def text(self, name: str | None = None) -> str | None:
        """The text of this node, or of its first child of that name."""
        node = self.first(name) if name else self
        return "".join(node.pieces).strip() if node else None


def parse_xml(data: bytes, name: object) -> Node:
    """`data` is UTF-8 by now, whatever its declaration says."""
    parser = expat.ParserCreate("utf-8", " ")
    document = Node("", 0, {})
    stack = [document]
    elements = count(1)

    def refuse(cause: str) -> InputError:
        return InputError(f"{name}:{parser.CurrentLineNumber}: {cause}")

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > limits.NESTING:
            raise refuse(f"nested deeper than the limit of {limits.NESTING} levels")
        if next(elements) > limits.XML_ELEMENTS:
            raise refuse(f"it has more than the limit of {limits.XML_ELEMENTS:,} elements")
        node = Node(tag.rpartition(" ")[2], parser.CurrentLineNumber, attributes)
        stack[-1].children.append(node)
        stack.append(node)

    def end(tag: str) -> None:
        node = stack.pop()
        if stack[-1].name in ("title", "abstract", "summary"):  # markup within text keeps its words
            stack[-1].pieces += node.pieces

    def doctype(*details: object) -> None:
        raise refuse("it has a DOCTYPE, which arXiv's XML never does; entities are not expanded")

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(data.lstrip(), True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise refuse(f"damaged or cut XML ({cause}); fetch it again") from None
    return document.children[0]
