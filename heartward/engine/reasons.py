"""Turns what a rule reported into the sentence that a nurse reads."""

from collections import namedtuple

from heartward.core.clock import DAY, HOUR, MINUTE, SECOND
from heartward.core.plans import Plan
from heartward.core.signals import CONSCIOUSNESS_LEVELS, FACTS, OBSERVATIONS, SIGNALS, Signal
from heartward.engine.rules.artefacts import UNUSABLE_AFTER
from heartward.engine.rules.events import EVENT, Code, Event

Report = namedtuple("Report", EVENT.names or ())  # type: ignore[misc]
"""An `Event` as plain Python numbers."""


def physiological(event: Event, plan: Plan, risk_model: str | None) -> str:
    """What was seen, against which limit, and why the limit is where it is."""
    signal = SIGNALS[event.column]
    label = FACTS[signal].label
    seen, limit = _amount(signal, event.value, apart_from=event.limit), _amount(signal, event.limit)
    side = "above" if event.sign > 0 else "below"
    of_plan = f"of this patient's {plan.profile} plan"
    if signal is Signal.CONSCIOUSNESS:
        return f"Consciousness was recorded as {CONSCIOUSNESS_LEVELS[round(event.value)]}, past the limit {of_plan}."
    if signal in OBSERVATIONS:
        return f"{label} was reported, which is a warning sign {of_plan}."
    match event.code:
        case Code.ASYSTOLE:
            return f"Heart rate fell to 0{_for(event.lasted)} and no other signal shows a pulse: check the patient."
        case Code.CRITICAL:
            return f"{label} is {seen}, at or {side} {limit}, the critical limit {of_plan}."
        case Code.WEIGHT_GAIN:
            return (
                f"Weight is {seen}, up {_amount(signal, event.value - event.reference, apart_from=event.limit)} in "
                f"{duration(event.lasted)}: more than {limit} in {event.days} days, the limit {of_plan}."
            )
        case Code.DEPARTURE:
            gap = _amount(signal, abs(event.limit - event.reference))
            return (
                f"{label} is {seen}, {side} {limit}{_for(event.lasted)}: that limit is {gap} {side} "
                f"this patient's own baseline of {_amount(signal, event.reference)}{_tightened(risk_model)}."
            )
    why = f"the hard limit {of_plan}"
    if signal is Signal.WEIGHT and (dry := plan.heart_failure.dry_weight):
        why = f"which is {_amount(signal, abs(event.limit - dry))} {side} the dry weight of {_amount(signal, dry)}"
    elif event.limit != event.reference:
        why = f"the hard limit{_tightened(risk_model)} from {_amount(signal, event.reference)}"
    return f"{label} is {seen}, {side} {limit}{_for(event.lasted)}, {why}."


def technical(event: Event, device: str | None) -> str:
    signal = SIGNALS[event.column]
    label = FACTS[signal].label
    match event.code:
        case Code.NO_PULSE:
            return "No pulse signal: check the patient. Heart rate reads 0 and no other signal shows a pulse."
        case Code.UNUSABLE:
            return f"{label} has been mostly unusable{_for(UNUSABLE_AFTER)} (now {event.value:g}): check the sensor."
        case Code.FLAT_LINE:
            return f"{label} is a flat line at {_amount(signal, event.value)}: check that the sensor is not frozen."
        case Code.NEVER_HEARD:
            return f"No reading has come in {duration(event.lasted)} of monitoring: check the patient's devices."
        case Code.CLOCK:
            way = "behind" if event.lasted > 0 else "ahead"
            return (
                f"The clock of device {device} is {duration(abs(event.lasted))} {way}, "
                "so its readings are judged at their arrival: set its clock."
            )
    names = ", ".join(FACTS[signal].label.lower().replace("spo2", "SpO2") for signal in signals_of(event.detail))
    return f"No reading of {names}{_for(event.lasted) or ' yet'}: check the patient and the device."


def back_to_normal(event: Event) -> str:
    signal = SIGNALS[event.column]
    if event.code == Code.RELAPSE:
        return "It had recovered; the relapse is a new alarm."
    if not event.detail:
        return f"{FACTS[signal].label} was back inside its limits before its signal was lost."
    value = "" if signal in OBSERVATIONS else f", at {_amount(signal, event.value)}"
    return f"{FACTS[signal].label} is back inside its limits{value}."


def signals_of(bits: int) -> list[Signal]:
    return [signal for column, signal in enumerate(SIGNALS) if bits >> column & 1]


def duration(span: int) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "h"), (MINUTE, "min")):
        if span >= 2 * unit or (span == unit == MINUTE):
            return f"{round(span / unit):,} {name}"
    return f"{round(span / SECOND)} s"


def _for(span: int) -> str:
    return f" for {duration(span)}" if span >= SECOND else ""


def _tightened(risk_model: str | None) -> str:
    return f", tightened for the {risk_model} model's risk" if risk_model else ""


def _amount(signal: Signal, value: float, apart_from: float | None = None) -> str:
    """With one more decimal where rounding would make a value look equal to its limit."""
    facts = FACTS[signal]
    decimals = facts.decimals
    if apart_from is not None and value != apart_from and round(value, decimals) == round(apart_from, decimals):
        decimals += 1
    return f"{value:.{decimals}f}{'' if facts.unit[:1] in '/%' else ' '}{facts.unit}"
