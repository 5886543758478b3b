import mpmath as mp
import pytest
import sympy

_FUNCTIONS = {
    "exp": mp.exp,
    "log": mp.log,
    "log1p": mp.log1p,
    "expm1": mp.expm1,
    "tanh": mp.tanh,
    "cosh": mp.cosh,
    "Abs": abs,
    "sigmoid": lambda u: 1 / (1 + mp.exp(-u)),
}


def _value(expr, point):
    if expr.is_Symbol:
        return point[expr]
    if expr.is_Rational:
        return mp.mpf(expr.p) / expr.q
    if expr is sympy.E:
        return +mp.e
    parts = [_value(arg, point) for arg in expr.args]
    if expr.is_Add:
        result = mp.fsum(parts)
    elif expr.is_Mul:
        result = mp.fprod(parts)
    else:
        result = parts[0] ** parts[1] if expr.is_Pow else _FUNCTIONS[type(expr).__name__](*parts)
    if isinstance(result, mp.mpc) or not mp.isfinite(result):
        raise ArithmeticError
    return result


@pytest.fixture(scope="session")
def value_at():
    """An oracle that shares nothing with the prover: mpmath at 80 digits. None is "undefined"."""

    def value(expr, point):
        with mp.workdps(80):
            try:
                return _value(expr, {x: _value(sympy.S(v), {}) for x, v in point.items()})
            except ArithmeticError:
                return None

    return value


@pytest.fixture(scope="session")
def differences():
    """f, f' and f'' at z by central differences, with digits to spare for what cancels in f."""

    def at(f, z):
        with mp.workdps(110 + int(1.4 * abs(z))):
            z, h = mp.mpf(z), mp.mpf(10) ** -20  # so the error, of order h², is 1e-40 of the value
            below, middle, above = f(z - h), f(z), f(z + h)
            return middle, (above - below) / (2 * h), (above - 2 * middle + below) / h**2

    return at
