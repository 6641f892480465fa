"""Column names and the words in cells, as plain English."""

import re
import unicodedata
from functools import lru_cache

BLANKS = (
    *("", "-", "'-", "\u2013", "\u2014", "--", "?", "na", "n/a", "#n/a", "#nv", "nan", "<na>"),
    *("null", "(null)", "none", "undefined", "(empty)", "(blank)"),
)
NOT_UTF8 = "the file is not UTF-8: save it as CSV UTF-8"
# German, French and Spanish, without accents.
_TRANSLATIONS = {
    "date": "datum fecha",
    "time": "zeit uhrzeit",
    "hour": "stunde heure hora",
    "timestamp": "zeitstempel zeitpunkt horodatage",
    "year": "jahr annee ano",
    "month": "monat mois mes",
    "day": "jour dia",
    "source": "quell quelle origine origen",
    "destination": "ziel destino cible",
    "address": "adresse direccion",
    "port": "puerto",
    "protocol": "protokoll protocole protocolo",
    "service": "dienst dienste servicio",
    "name": "nom",
    "site": "standort sitio",
    "count": "anzahl cantidad",
    "signature": "signatur",
    "category": "kategorie categorie categoria",
    "action": "aktion accion",
    "severity": "schweregrad gravite severite gravedad severidad",
    "priority": "prioritat priorite prioridad",
    "importance": "wichtigkeit importancia kritikalitat criticite criticidad",
    "very": "sehr tres muy",
    "low": "niedrig gering faible bas basse bajo baja",
    "medium": "mittel moyen moyenne medio media",
    "high": "hoch eleve elevee haut haute alto alta",
    "critical": "kritisch critique critico critica",
}
_ENGLISH = {word: english for english, words in _TRANSLATIONS.items() for word in words.split()}
_JOINTS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?i:(?<=\bquell)(?!e\b)|(?<=\bziel))")


@lru_cache(maxsize=1 << 15)
def english(text: str) -> str:
    """Lower-case words, a space apart: `DestIP` is "dest ip", and `Ziel-Port` is "destination port"."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return " ".join(_ENGLISH.get(word, word) for word in re.findall(r"[^\W_]+", _JOINTS.sub(" ", plain).casefold()))


@lru_cache
def blanks(field: str) -> list[str]:
    """NA is a site in North America."""
    return [blank for blank in BLANKS if (blank, field) != ("na", "site")]


def shown(cell: object) -> str:
    """For a message."""
    text = str(cell)[:60]
    return repr(text) + (f" ({NOT_UTF8})" if "\ufffd" in text else "")
