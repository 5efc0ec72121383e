"""The three kinds of transcription service."""

import json
import os
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import httpx

from pikit_core import PikitError, SettingsError
from pikit_core.http import Client, is_loopback

from ._config import Capture, Config

_SECONDS = 120
_MAX_UPLOAD_BYTES = 25 * 10**6
_VARIABLES = {
    "azure": ("AZURE_SPEECH_KEY", "AZURE_SPEECH_ENDPOINT"),
    "azure-openai": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
}
_HINTS = {401: "Check the key, and its region.", 403: "Check the key.", 404: "Check the address and the deployment."}
_SILENCE = ("NoMatch", "InitialSilenceTimeout", "BabbleTimeout")


class Service:
    """Making one checks its settings, and sends nothing."""

    def __init__(self, config: Config) -> None:
        self._config, self._provider = config, config.provider
        self._kind = kind = config.provider.type
        key_variable, address_variable = _VARIABLES.get(kind, ("OPENAI_API_KEY", ""))
        self._key_variable = config.provider.api_key_env or key_variable
        self._base = self._address(config.provider.endpoint_env or address_variable)
        self._key = os.environ.get(self._key_variable, "").strip()
        if kind == "azure-openai" and not config.provider.deployment:
            raise SettingsError(f"{config.source}: provider.deployment is missing. Add the deployment's name.")
        # A server on this machine often needs none.
        if not self._key and not is_loopback(self._base.host):
            raise SettingsError(f"{self._key_variable} is not set. Export it before you start Pi.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise SettingsError(f"{self._key_variable} has characters that no key has. Set it again.")

    def __str__(self) -> str:
        return f"The audio goes to {self._base.copy_with(userinfo=b'')}, with the key in {self._key_variable}."

    @property
    def capture(self) -> Capture:
        """As configured, within what the service takes."""
        capture = self._config.settings.capture
        if self._kind == "azure" and not self._provider.locales:
            return capture.model_copy(
                update={"sample_rate": 16000, "channels": 1, "max_seconds": min(capture.max_seconds, 60)}
            )
        fitting = (_MAX_UPLOAD_BYTES - 1000) // (2 * capture.channels * capture.sample_rate)
        return capture.model_copy(update={"max_seconds": min(capture.max_seconds, fitting)})

    async def transcribe(self, wav: bytes) -> str:
        path, options = self._azure_speech(wav) if self._kind == "azure" else self._whisper(wav)
        url = self._base.copy_with(path=self._base.path.rstrip("/") + path)
        name, value = self._header()
        client = Client(url.host, str(self._base), {name: value} if self._key else {}, _HINTS, timeout=_SECONDS)
        async with client:
            response = await client.request("POST", str(url), writes=False, **options)
        try:
            return " ".join(_text_of(response.json()).split())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise PikitError(f"{url.host} gave no transcript: {client.quote(response.text)}") from error

    def _header(self) -> tuple[str, str]:
        name = {"azure": "ocp-apim-subscription-key", "azure-openai": "api-key"}.get(self._kind)
        return (name, self._key) if name else ("authorization", f"Bearer {self._key}")

    def _whisper(self, wav: bytes) -> tuple[str, dict[str, Any]]:
        provider, language = self._provider, self._config.settings.language.partition("-")[0].lower()
        form = {"model": provider.model or "whisper-1"} | (
            {"language": language} if language not in ("", "auto") else {}
        )
        options: dict[str, Any] = {"files": {"file": ("speech.wav", wav, "audio/wav")}, "data": form}
        if self._kind != "azure-openai":
            return "/audio/transcriptions", options
        options |= {"params": {"api-version": provider.api_version or "2024-10-21"}}
        return f"/openai/deployments/{quote(provider.deployment, safe='')}/audio/transcriptions", options

    def _azure_speech(self, wav: bytes) -> tuple[str, dict[str, Any]]:
        provider, headers = self._provider, {"accept": "application/json"}
        if provider.locales:
            return "/speechtotext/transcriptions:transcribe", {
                "headers": headers,
                "params": {"api-version": provider.api_version or "2024-11-15"},
                "files": {"audio": ("speech.wav", wav, "audio/wav")},
                "data": {"definition": json.dumps({"locales": provider.locales})},
            }
        regional = ".stt.speech." in self._base.host or self._base.path.rstrip("/").endswith("/stt")
        return f"{'' if regional else '/stt'}/speech/recognition/conversation/cognitiveservices/v1", {
            "headers": headers | {"content-type": "audio/wav; codecs=audio/pcm; samplerate=16000"},
            "params": {"language": self._config.settings.language, "format": provider.format},
            "content": wav,
        }

    def _address(self, variable: str) -> httpx.URL:
        provider, source = self._provider, self._config.source
        name = "endpoint" if self._kind in _VARIABLES else "baseUrl"
        text = provider.endpoint or os.environ.get(variable, "") if name == "endpoint" else provider.base_url
        if not text:
            raise SettingsError(f"{source}: provider.endpoint is missing. Add it, or export {variable}.")
        with suppress(httpx.InvalidURL):
            url = httpx.URL(text.strip())
            if url.host and (url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host))):
                return url
        raise SettingsError(f"{source}: provider.{name} must be an https address. Plain http is only for this machine.")


def _text_of(reply: dict[str, Any]) -> str:
    if "combinedPhrases" in reply:
        return " ".join(each["text"] for each in reply["combinedPhrases"])
    if reply.get("RecognitionStatus") in _SILENCE:
        return ""
    text: str = (
        reply["NBest"][0]["Display"]
        if reply.get("NBest")
        else reply["DisplayText" if "DisplayText" in reply else "text"]
    )
    return text
