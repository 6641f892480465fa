"""Slack's incoming webhooks: https://api.slack.com/messaging/webhooks"""

import re
from html import escape
from typing import Any
from urllib.parse import quote

from sitcast.core import http
from sitcast.notify.message import Message, defang
from sitcast.notify.settings import Slack
from sitcast.notify.webhook import revealed

LONGEST_HEADER, LONGEST_SECTION = 150, 3000


def send(channel: Slack, message: Message) -> None:
    sections = [message.summary, *("\n".join([f"{heading}:", *lines]) for heading, lines in message.facts)]
    headline = _plain(message.headline, LONGEST_HEADER)
    blocks: list[dict[str, Any]] = [{"type": "header", "text": headline}]
    blocks += [{"type": "section", "text": _plain(text, LONGEST_SECTION)} for text in sections if text]
    footer = [_plain(f"sitcast {message.id}", LONGEST_HEADER)]
    if url := message.warning.url:
        link = escape(quote(url, safe=":/?#[]@&=%+"), quote=False)
        footer.append({"type": "mrkdwn", "text": f"<{link}|Open the warning>", "verbatim": True})
    blocks.append({"type": "context", "elements": footer})
    body = {"text": headline["text"], "blocks": blocks, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    http.post(revealed(channel.url), body, channel.ca_file)


def _plain(text: str, length: int) -> dict[str, Any]:
    inert = escape(defang(text), quote=False)
    # Counted as JavaScript does, where an emoji is two.
    units = inert.encode("utf-16-le")
    if len(units) > 2 * length:
        inert = re.sub(r"&\w*$", "", units[: 2 * (length - 1)].decode("utf-16-le", "ignore")) + "…"
    return {"type": "plain_text", "text": inert, "emoji": False}
