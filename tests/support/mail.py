"""A real mail server on loopback."""

import email
import email.policy
import subprocess

import httpx

from tests.support.programs import free_port, is_listening, program, wait_for


class Mailpit:
    def __init__(self, folder, *options):
        self.port = free_port(2)
        self.url = f"mailto://127.0.0.1:{self.port}?from=sensor@example.com&to=T0KEN@example.com"
        self._command = [program("mailpit"), "--database", folder / "mail.db", "--quiet", *options]
        self._command += ["--smtp", f"127.0.0.1:{self.port}", "--listen", f"127.0.0.1:{self.port + 1}"]
        self._command += ["--pop3", "", "--disable-version-check", "--smtp-disable-rdns"]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen(self._command, env={}, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port) and is_listening(self.port + 1), 30, "mailpit")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def mails(self):
        """Oldest first."""
        with httpx.Client(base_url=f"http://127.0.0.1:{self.port + 1}/api/v1", trust_env=False, verify=False) as api:
            raw = [api.get(f"/message/{each['ID']}/raw").content for each in api.get("/messages").json()["messages"]]
        return [email.message_from_bytes(each, policy=email.policy.default) for each in reversed(raw)]

    def expect(self, count=1, seconds=30):
        return wait_for(lambda: len(mails := self.mails()) >= count and mails, seconds, f"{count} mail(s)")


def text_of(mail):
    return mail.get_body(("plain", "html")).get_content()


def pictures_in(mail):
    return [part.get_content() for part in mail.walk() if part.get_content_type() == "image/jpeg"]
