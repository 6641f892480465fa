"""E-mail over SMTP. The messages about one warning form a thread."""

import smtplib
from contextlib import closing, suppress
from datetime import datetime
from email import policy
from email.message import EmailMessage
from email.utils import parseaddr

from sitcast.core.connections import TIMEOUT, RemoteError, reaching, tls
from sitcast.core.mailed_report import MailedReport
from sitcast.notify.message import Message, clip, defang
from sitcast.notify.settings import Email

PORTS = {"starttls": 587, "tls": 465, "none": 25}


def send(channel: Email, message: Message) -> None:
    mail = _begun(channel, message.id, message.time, message.headline)
    if message.event in ("escalated", "updated", "resolved"):
        mail["In-Reply-To"] = mail["References"] = _message_id(channel, f"{message.warning.id}-opened")
    parts = [defang(message.headline), defang(message.text), message.warning.url]
    mail.set_content("\n\n".join(filter(None, parts)), cte="quoted-printable")
    _deliver(channel, mail)


def send_report(channel: Email, report: MailedReport) -> None:
    mail = _begun(channel, report.id, report.time, clip(report.subject, 150))
    mail.set_content(report.text, cte="quoted-printable")
    mail.add_alternative(report.html, subtype="html", cte="quoted-printable")
    if report.page:
        name = f"sitcast-report-{report.time:%Y-%m-%d}.html"
        mail.add_attachment(report.page, subtype="html", filename=name, cte="base64")
    _deliver(channel, mail)


def _deliver(channel: Email, mail: EmailMessage) -> None:
    security = channel.security or ("tls" if channel.port == PORTS["tls"] else "starttls")
    port = channel.port or PORTS[security]
    place, password = f"{channel.host}:{port}", channel.password and channel.password.reveal()
    with reaching(place), closing(_connect(channel, security, port)) as server:
        try:
            server.ehlo_or_helo_if_needed()
            if security == "starttls":
                if not server.has_extn("starttls"):
                    raise RemoteError(f'{place} offers no STARTTLS; to send unencrypted, set security = "none"')
                server.starttls(context=tls(channel.ca_file))
            if channel.username and password:
                _log_in(server, channel.username, password, place)
            recipients = [parseaddr(address)[1] for address in channel.to]
            refused = server.send_message(mail, parseaddr(channel.sender)[1], recipients)
        except smtplib.SMTPRecipientsRefused as error:
            raise RemoteError(f"{place} refused {_listed(error.recipients)}") from None
        except smtplib.SMTPResponseException as error:
            raise RemoteError(f"{place} answered {_reply(error.smtp_code, error.smtp_error)}") from None
        with suppress(OSError):
            server.quit()
    if refused:
        partly = RemoteError(f"{place} took the message, but refused {_listed(refused)}")
        # A retry goes to everyone again, so a mailbox that is gone for good must not cause one.
        partly.final = all(code >= 500 for code, _ in refused.values())
        raise partly


def _connect(channel: Email, security: str, port: int) -> smtplib.SMTP:
    if security == "tls":
        return smtplib.SMTP_SSL(channel.host, port, timeout=TIMEOUT, context=tls(channel.ca_file))
    return smtplib.SMTP(channel.host, port, timeout=TIMEOUT)


def _log_in(server: smtplib.SMTP, username: str, password: str, place: str) -> None:
    if not (username + password).isascii():
        raise RemoteError("an SMTP username and password must be ASCII")
    try:
        server.login(username, password)
    except smtplib.SMTPNotSupportedError:
        raise RemoteError(f"{place} offers no login; leave out username and password") from None
    except smtplib.SMTPResponseException as error:
        # Its words might repeat the password.
        raise RemoteError(f"{place} refused the login ({error.smtp_code})") from None


def _begun(channel: Email, identity: str, time: datetime, subject: str) -> EmailMessage:
    mail = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    mail["From"], mail["To"], mail["Date"] = channel.sender, ", ".join(channel.to), time
    # "=?" starts an encoded word, in which a line break could hide.
    mail["Subject"] = "sitcast " + defang(subject).replace("=?", "= ?")
    mail["Message-ID"] = _message_id(channel, identity)
    mail["Auto-Submitted"] = "auto-generated"
    return mail


def _message_id(channel: Email, identity: str) -> str:
    return f"<{identity}.sitcast@{parseaddr(channel.sender)[1].rpartition('@')[2]}>"


def _reply(code: int, words: bytes | str) -> str:
    return f"{code} {clip(words if isinstance(words, str) else words.decode(errors='replace'), 200)}"


def _listed(refused: dict[str, tuple[int, bytes]]) -> str:
    return ", ".join(f"{address} ({_reply(*reply)})" for address, reply in refused.items())
