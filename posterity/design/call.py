"""A name with numbers for arguments, as priors are written."""

from posterity.design.arithmetic import check_arithmetic, constant
from posterity.design.expression import Call, Name, parse, sides

_EXAMPLE = "Write it like `normal(0, 1)`."


def parse_call(text: str) -> tuple[str, tuple[float, ...]]:
    """Return the name and the finite arguments of "normal(0, 1 / 3)" or "flat"."""
    tree = parse(text)
    if isinstance(tree, Name):
        return tree.name, ()
    if not isinstance(tree, Call):
        raise tree.span.error("This is not a name with numbers in parentheses.", _EXAMPLE)
    for argument in tree.arguments:
        if sides(argument, "="):
            raise argument.span.error("Arguments go by position, without names.", _EXAMPLE)
        check_arithmetic(argument)
    return tree.function, tuple(constant(argument) for argument in tree.arguments)
