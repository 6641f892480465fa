"""The first answer on the first page: has anyone got in?"""

from dataclasses import replace
from typing import Any

from sitcast.app.views.break_ins import break_ins
from sitcast.render.answers import break_in_answer
from sitcast.web.dashboard.visit import Visit


def first_answer(visit: Visit) -> dict[str, Any]:
    """The `answer`, and its `intrusions` as warnings, the open ones first."""
    warnings = {each["id"]: each for each in visit.warnings(kind="intrusion")}
    found = break_ins(visit.view.situation.site, warnings.values())
    answer, intrusions = break_in_answer(found), [warnings[each["id"]] for each in found["intrusions"]]
    if any(each["verdict"] == "confirmed" and not each["resolved"] for each in intrusions):
        answer = replace(answer, headline="Yes")
    return {"answer": answer, "intrusions": intrusions}
