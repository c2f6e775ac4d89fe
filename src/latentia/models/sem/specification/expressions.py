"""The arithmetic of a defined effect. It is parsed into a tree, which only this module walks."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from latentia.messages import SettingsError

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
FUNCTIONS = {"sqrt": np.sqrt, "exp": np.exp, "log": np.log, "abs": np.abs}
OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
LONGEST = 4000  # characters
_PART = re.compile(rf"(?P<number>{NUMBER}(?![\w.]))|(?P<word>[\w.]+)(?P<call> *\()?")


class Expression:
    """``names`` are the labels that it uses."""

    def __init__(self, text: str, line: int) -> None:
        self.text, self.line = text, line
        self.names: list[str] = []
        try:
            if len(text) > LONGEST:
                raise ValueError
            self._tree = ast.parse(_PART.sub(self._masked, text).replace("^", "**"), mode="eval")
            self(dict.fromkeys(self.names, 1.0))
        except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
            raise SettingsError("sem-expression", line=line, text=text[:80]) from None

    @np.errstate(all="ignore")
    def __call__(self, values: Mapping[str, Any]) -> Any:
        def walk(node: ast.expr) -> Any:
            match node:
                case ast.Constant(value=float(number)):
                    return np.float64(number)
                case ast.Name(id=masked):
                    return values[self.names[int(masked[1:])]]
                case ast.UnaryOp():
                    return OPERATORS[type(node.op)](walk(node.operand))
                case ast.BinOp():
                    return OPERATORS[type(node.op)](walk(node.left), walk(node.right))
                case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
                    return FUNCTIONS[name](walk(argument))
            raise ValueError

        return walk(self._tree.body)

    def _masked(self, part: re.Match[str]) -> str:
        """A label may hold dots, or be one of Python's own words."""
        if part["number"]:
            return repr(float(part["number"]))
        if part["call"]:
            return part[0]
        self.names.append(part["word"])
        return f"_{len(self.names) - 1}"
