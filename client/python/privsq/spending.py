"""Amounts of privacy: what a call may spend, and what it did."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

from . import _core
from .errors import BadRequest


@dataclass(frozen=True)
class Cost:
    """An amount of privacy. Rho adds up, and epsilon is what the amount would mean alone.

    On a pure-epsilon dataset `rho` is None, and epsilon adds up.
    """

    epsilon: float
    rho: float | None

    def __str__(self) -> str:
        return f"epsilon {self.epsilon:.3g}" + (
            "" if self.rho is None else f" (rho {self.rho:.3g})"
        )

    def share_of(self, whole: "Cost") -> float:
        """The part of `whole` that this amount uses."""
        if self.rho is not None and whole.rho:
            return self.rho / whole.rho
        return self.epsilon / whole.epsilon if whole.epsilon else 0.0


@dataclass(frozen=True, repr=False)
class Budget:
    """Your account on a dataset. `remaining` also respects the cap that all analysts share."""

    granted: Cost
    spent: Cost
    remaining: Cost

    def __repr__(self) -> str:
        return "\n".join(
            f"{name:<9} {cost.share_of(self.granted):6.1%}  {cost}"
            for name, cost in vars(self).items()
        )


@dataclass(frozen=True, repr=False)
class Receipt:
    """What a call cost, or for a quote, would cost."""

    cost: Cost
    remaining: Cost
    affordable: bool = True
    quote: bool = False
    at_most: bool = False  # The quote is an upper bound.
    replayed: bool = False  # The answer was paid for earlier, so `cost` is zero.
    tolerance: float | None = None  # That was reached.
    strategy: str = ""
    independent_cost: Cost | None = None  # Of the same tolerance with independent noise.
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        if self.replayed:
            price = "Cost: nothing, as this was paid for earlier."
        elif self.quote:
            price = f"Would cost {'at most ' if self.at_most else ''}{self.cost}."
        else:
            price = f"Cost: {self.cost}."
        left = f"Left: {self.remaining}{'' if self.affordable else ', which is not enough'}."
        reached = (
            [f"Tolerance {self.tolerance:.3g}, by {self.strategy}."]
            if self.quote and self.strategy
            else []
        )
        return "\n".join([*self.notes, *reached, f"{price} {left}"])


def receipt_of(fields: dict[str, Any], quote: bool) -> Receipt:
    fits = fields.pop("fits")
    costs: dict[str, Any] = {
        name: Cost(**amount) for name, amount in fields.items() if isinstance(amount, dict)
    }
    return Receipt(**(fields | costs), affordable=fits or not quote, quote=quote)


class Spending(TypedDict, total=False):
    """The keywords of a call that spends. It takes exactly one of the first five."""

    tolerance: float  # The error to allow, as a share of the table's rows times the value's range.
    margin: float  # The same in the answer's own units, for counts and sums.
    epsilon: float
    rho: float
    allowance: _core.Allowance  # What a learner was given, or a part of that.
    confidence: float  # The chance that all of the call's intervals hold. 0.95 unless given.
    quote: bool  # Spend nothing, and return the Receipt that says what it would cost.
    fresh: bool  # Pay for new noise. Otherwise asking again is free.
    population: bool  # Widen the intervals to cover sampling error too.
    request_id: str


def spend_of(confidence: float, free: bool, **amounts: Any) -> _core.Spend:
    given = [(kind, amount) for kind, amount in amounts.items() if amount is not None]
    if not given and free:
        given = [("tolerance", 0.01)]
    if len(given) != 1:
        raise BadRequest(
            "this spends privacy budget, so give exactly one of tolerance=, epsilon= or rho="
        )
    kind, amount = given[0]
    if isinstance(amount, _core.Allowance):
        return amount.spend()
    return _core.Spend(kind, float(amount), float(confidence))


def options_of(spending: Spending, free: bool, fresh: bool) -> _core.AskOptions:
    if unknown := spending.keys() - Spending.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    amounts = {k: spending.get(k) for k in ("tolerance", "margin", "epsilon", "rho", "allowance")}
    return _core.AskOptions(
        spend_of(spending.get("confidence", 0.95), free, **amounts),
        bool(spending.get("quote")),
        bool(spending.get("fresh", fresh)),
        bool(spending.get("population")),
        spending.get("request_id") or "",
    )
