"""Conditions such as `LVEDV@90 > 1.2 * LVEDV`, and how often the draws meet them."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from myocast.errors import InputError

LONGEST = 1000  # characters
NAME = re.compile(r"(?<![\w.])(?!(?:and|or|not|abs)\b)[^\W\d]\w*(?:@\d+\.?\d*)?")
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
ALLOWED = "Use names, numbers, + - * / **, abs(), < <= > >=, and, or, not, as in 'LVEDV@90 > 1.2 * LVEDV'"


class Chance:
    """Parsed, never executed. `spell` gives each name's column, or refuses it."""

    def __init__(self, text: str, spell: Callable[[str], str]) -> None:
        self.text = text
        self.names: list[str] = []

        def placeholder(match: re.Match[str]) -> str:
            self.names.append(spell(match[0]))
            return f"_{len(self.names) - 1}"

        if len(text) > LONGEST:
            raise InputError(f"a chance may have at most {LONGEST} characters")
        try:
            self._tree = ast.parse(NAME.sub(placeholder, text).strip(), mode="eval").body
            self.holds(pd.DataFrame(1.0, index=[0], columns=list(set(self.names))))
        except (SyntaxError, RecursionError, OverflowError):
            raise InputError(f"that is not a condition. {ALLOWED}") from None

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._truth(self._tree, table), len(table))

    def _truth(self, node: ast.expr, table: pd.DataFrame) -> Any:
        match node:
            case ast.BoolOp(op, parts):
                join = np.logical_and if isinstance(op, ast.And) else np.logical_or
                return reduce(join, (self._truth(part, table) for part in parts))
            case ast.UnaryOp(ast.Not(), part):
                return np.logical_not(self._truth(part, table))
            case ast.Compare(left, ops, others) if all(type(op) in COMPARISONS for op in ops):
                values = [self._number(part, table) for part in (left, *others)]
                return reduce(np.logical_and, (COMPARISONS[type(op)](*values[k : k + 2]) for k, op in enumerate(ops)))
        raise SyntaxError

    def _number(self, node: ast.expr, table: pd.DataFrame) -> Any:
        match node:
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.Name(name) if name != "abs":
                return table[self.names[int(name[1:])]].to_numpy(float)
            case ast.UnaryOp(ast.USub(), part):
                return -self._number(part, table)
            case ast.Call(ast.Name("abs"), [part], []):
                return np.abs(self._number(part, table))
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](self._number(left, table), self._number(right, table))
        raise SyntaxError
