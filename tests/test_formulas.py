import pickle

import numpy as np
import pytest

from rmtlib import GaussianKernel
from rmtlib.formulas import FUNCTIONS, Formula, parse_kernel, widened

T = np.array([[0, 0.3], [2, 3.5]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gaussian", np.exp(-T / 8)),
        ("laplace", np.exp(-np.sqrt(T) / 2)),
        ("polynomial", 4 - (T - 2) + (T - 2) ** 2),
        (" exp(-sqrt(t))", np.exp(-np.sqrt(T))),
        ("1 - t^2/2", 1 - T**2 / 2),
        ("-t^2", -(T**2)),
        ("2^-t^2", 2 ** -(T**2)),
        ("(1 + t)**-1 + 1/2", 1 / (1 + T) + 0.5),
        ("e^(-pi*t) * 1e-20", np.exp(-np.pi * T) * 1e-20),
        ("t", T),
    ],
)
def test_a_text_gives_its_function(text, expected):
    kernel = pickle.loads(pickle.dumps(parse_kernel(text, sigma2=4)))
    np.testing.assert_allclose(kernel(T, 10), expected)
    assert kernel.argument == "distance"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_is_numpy_s(name):
    t = np.array([1.5 if name == "arccosh" else 0.5])
    np.testing.assert_allclose(Formula(f"{name}(t)")(t), getattr(np, name)(t))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("laplce", "did you mean 'laplace'"),
        ("Gaussian", "did you mean 'gaussian'"),
        ("epx(-t)", "did you mean 'exp'"),
        ("np.exp(-t)", "did you mean 'exp'"),
        ("exp(-x)", "variable must be one of 't'"),
        ("exp(-2t)", "in each product"),
        ("exp(−√t)", "cannot hold '−'"),
        ("1 / (1 + t²)", "cannot hold '²'"),
        ("f(t) = exp(-t)", "only what follows"),
        ("exp(-t", "matching brackets"),
        ("", "matching brackets"),
        ("2", "does not depend on t"),
        ("t - t", "does not depend on t"),
        ("9**9**9 * t", "not a finite real number"),
        ("t + 1/0", "not a finite real number"),
        ("t * (-1)^0.5", "not a finite real number"),
        ("t * 1e999", "finite number"),
        ("log(t)", "not finite at t = 0"),
        ("sqrt(3 - t)", "not finite at t = 3.01"),
        ("abs(t - 2)", "kink"),
        ("exp(-t), t", "none of these"),
        ("log(t, 2)", "none of these"),
        ("t.real", "none of these"),
        ("t if t else 1", "none of these"),
        ("t + 'a'", "none of these"),
        ("t + True", "none of these"),
        ("sum(t)", "function must be one of"),
        ("t+" * 100 + "t", "at most 150 characters"),
    ],
)
def test_one_line_says_what_is_wrong(text, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        parse_kernel(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("text", ["t+" * 74 + "t", "-" * 149 + "t"])
def test_the_deepest_formulas_are_evaluated(text):
    assert parse_kernel(text)(np.ones(1)) in (75, -1)


def test_widening_multiplies_sigma2():
    assert widened(GaussianKernel(2), 10) == GaussianKernel(20)
    np.testing.assert_allclose(widened(parse_kernel("laplace"), 4)(T), np.exp(-np.sqrt(T) / 2))
