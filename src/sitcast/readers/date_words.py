"""The names of months and time zones, as logs and tables write them."""

_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari styczeń января oca",
    "february februar février febrero febbraio fevereiro februari luty февраля şub",
    "march märz mrz mars marzo março maart mrt марта",
    "april avril abril aprile kwiecień апреля nis",
    "may mai mayo maggio maio mei maj май мая",
    "june juni juin junio giugno junho czerwiec июня haz",
    "july juli juillet julio luglio julho lipiec июля tem",
    "august août agosto augustus sierpień августа ağu",
    "september septembre septiembre settembre setembro wrzesień сентября eyl",
    "october oktober octobre octubre ottobre outubro październik октября eki",
    "november novembre noviembre novembro listopad ноября kas",
    "december dezember décembre diciembre dicembre dezembro desember grudzień декабря ara",
)  # fmt: skip
# Abbreviations with one meaning. CST, IST and the like have several.
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2}
ZONE_HOURS |= {"eest": 3, "msk": 3, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
ZONE_HOURS |= {"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}


def month_number(word: str) -> int | None:
    """For a name or its first letters, if they fit only one month."""
    months = [number for number, names in enumerate(_MONTHS, 1) if f" {word.lower()}" in f" {names}"]
    return months[0] if len(months) == 1 and len(word) >= 3 else None
