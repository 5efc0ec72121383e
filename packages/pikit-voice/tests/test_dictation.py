import asyncio
import io
import json
import re
import threading
import wave
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest

from pikit_core import PikitError
from pikit_core.testing import eventually
from pikit_voice._config import Capture, find_config
from pikit_voice._recorder import record
from pikit_voice._services import Service

pytestmark = pytest.mark.alone
TONE = {"inputFormat": "lavfi", "input": "sine,arealtime", "minBytes": 0}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        message = BytesParser(policy=HTTP).parsebytes(
            f"content-type: {self.headers['content-type']}\r\n\r\n".encode() + body
        )
        form = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in message.iter_parts()
        }
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, form=form, body=body))
        self.send_response(self.server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.reply).encode())


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.reply = [], 200, {"text": " hello there "}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def recorders(sandbox):
    found = psutil.process_iter(["name", "environ"])
    return [
        each
        for each in found
        if each.info["name"] == "ffmpeg" and (each.info["environ"] or {}).get("HOME") == str(sandbox.home)
    ]


async def recording(terminal):
    await eventually(lambda: re.search(r"● Recording [1-9]", terminal.screen()), terminal.screen)


async def test_insert_send_and_cancel_with_a_projects_file(sandbox, service):
    sandbox.install()
    sandbox.env["OPENAI_API_KEY"] = "the-key"
    sandbox.env["TMPDIR"] = str(sandbox.write("tmp/keep", "").parent)
    sandbox.write(
        ".ai/stt.json", {"_note": 1, "capture": TONE, "provider": {"type": "OpenAI", "baseUrl": f"{service.url}/v1"}}
    )
    terminal = sandbox.terminal("pi", "--model", "scripted/default")
    await terminal.shows("pikit")
    await terminal.submit("/stt doctor")
    await terminal.shows("sets up dictation", service.url, "OPENAI_API_KEY")
    terminal.press("Escape")
    await terminal.shows("✗ The user did not approve")
    assert not recorders(sandbox)

    terminal.type("Say")
    terminal.press("M-s")
    await terminal.shows("→ Yes")
    terminal.press("Enter")
    await recording(terminal)
    print(terminal.screen())
    terminal.press("M-s")
    await terminal.shows("Say hello there")
    await terminal.hides("Transcribing")
    (request,) = service.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/audio/transcriptions", "Bearer the-key")
    assert (request.form["language"], request.form["model"]) == (b"en", b"whisper-1")
    with wave.open(io.BytesIO(request.form["file"])) as sound:
        assert (sound.getframerate(), sound.getnchannels(), any(sound.readframes(100))) == (16000, 1, True)

    terminal.press("M-s")
    await recording(terminal)
    terminal.press("Escape")
    await terminal.hides("Recording")
    await eventually(lambda: not recorders(sandbox))
    assert len(service.requests) == 1

    service.reply = {"text": "and\x1b more"}
    terminal.press("M-s")
    await recording(terminal)
    terminal.press("Enter")
    await eventually(lambda: sandbox.model.requests, terminal.screen)
    assert sandbox.model.requests[0].last == "Say hello there and\\x1b more"
    await terminal.hides("Transcribing")
    await terminal.submit("/stt doctor")
    await terminal.shows("✓ ffmpeg records sound")

    terminal.press("M-s")
    await terminal.shows("● Recording")
    (await eventually(lambda: recorders(sandbox)))[0].parent().kill()
    await terminal.hides("Recording")
    await eventually(lambda: not recorders(sandbox))
    assert not [file for file in sandbox.home.rglob("*") if file.is_file() and file.read_bytes().startswith(b"RIFF")]


async def test_no_key_is_bound_until_it_is_set_up(sandbox, service):
    sandbox.install()
    terminal = sandbox.terminal()
    await terminal.shows("pikit")
    terminal.press("M-s")
    await terminal.submit("/stt doctor")
    assert "Dictation:" not in await terminal.shows("no key is bound")
    settings = {
        "keybind": "Ctrl + Y",
        "capture": {**TONE, "maxSeconds": 0.3},
        "provider": {"type": "openai", "baseUrl": service.url},
    }
    sandbox.write(sandbox.agent_dir / "stt.json", "\ufeff" + json.dumps(settings, indent=1).replace("\n", "\r\n"))
    await terminal.submit("/reload")
    await terminal.shows("Reloaded")
    # Pi does not wait for the key to be bound, but this command comes after that.
    await terminal.submit("/stt nonsense")
    await terminal.shows("Use /stt, or")
    terminal.press("C-y")
    await eventually(lambda: service.requests, terminal.screen)
    assert "authorization" not in service.requests[0].headers


SHORT_AUDIO = "/stt/speech/recognition/conversation/cognitiveservices/v1?language=de-DE&format="


@pytest.mark.parametrize(
    ("provider", "reply", "path", "heard"),
    [
        (
            {"type": "azure-openai", "deployment": "a/b"},
            {"text": "x"},
            "/openai/deployments/a%2Fb/audio/transcriptions?api-version=2024-10-21",
            "x",
        ),
        (
            {"type": "azure"},
            {"RecognitionStatus": "Success", "NBest": [{"Display": "x"}]},
            f"{SHORT_AUDIO}detailed",
            "x",
        ),
        (
            {"type": "azure", "format": "simple"},
            {"RecognitionStatus": "Success", "DisplayText": "x"},
            f"{SHORT_AUDIO}simple",
            "x",
        ),
        ({"type": "azure"}, {"RecognitionStatus": "InitialSilenceTimeout"}, f"{SHORT_AUDIO}detailed", ""),
        (
            {"type": "azure", "locales": ["en_US", "de-DE"]},
            {"combinedPhrases": [{"text": "x"}, {"text": "y"}]},
            "/speechtotext/transcriptions:transcribe?api-version=2024-11-15",
            "x y",
        ),
    ],
)
async def test_azure(sandbox, service, monkeypatch, provider, reply, path, heard):
    for prefix, key in (("AZURE_SPEECH", "KEY"), ("AZURE_OPENAI", "API_KEY")):
        monkeypatch.setenv(f"{prefix}_ENDPOINT", f"{service.url}/")
        monkeypatch.setenv(f"{prefix}_{key}", "the-key\n")
    monkeypatch.setenv("PI_STT_CONFIG", json.dumps({"language": "de-DE", "provider": provider}))
    service.reply, client = reply, Service(find_config(sandbox.project))
    assert await client.transcribe(b"sound") == heard
    (request,) = service.requests
    assert request.path == path
    assert request.headers["api-key" if "deployment" in provider else "ocp-apim-subscription-key"] == "the-key"
    assert b"sound" in (request.body, request.form.get("file"), request.form.get("audio"))
    assert json.loads(request.form.get("definition", "{}")).get("locales") == (
        ("locales" in provider and ["en-US", "de-DE"]) or None
    )
    for service.status, service.reply, said in (
        (401, {"error": "bad the-key"}, "401.*Check the key"),
        (307, {}, "307"),
        (200, {"RecognitionStatus": "Error"}, "no transcript"),
    ):
        with pytest.raises(PikitError, match=said) as failure:
            await client.transcribe(b"sound")
        assert "the-key" not in str(failure.value)
    assert len(service.requests) == 4


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"provider": {"type": "openai", "baseUrl": "http://example.com/v1"}}, "provider.baseUrl must be an https"),
        ({"provider": {"type": "openai"}}, "OPENAI_API_KEY is not set"),
        ({"provider": {"type": "openai", "apiKey": "x"}}, 'provider: "apiKey" is not a setting'),
        ({"provider": {"type": "whisper"}}, "provider.type: Input should be"),
        ({"provider": {"type": "azure"}}, "provider.endpoint is missing"),
        ({"keybind": "enter"}, "stt.json: keybind: Use a key with alt"),
        ({"keybind": "Ctrl+M"}, "keybind: A terminal needs that key"),
    ],
)
def test_a_bad_file_is_named_with_its_key(sandbox, monkeypatch, values, said):
    for name in ("OPENAI_API_KEY", "AZURE_SPEECH_ENDPOINT", "PI_STT_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    sandbox.write(".ai/stt.json", values)
    with pytest.raises(PikitError, match=said):
        Service(find_config(sandbox.project))


async def test_what_ffmpeg_cannot_record_is_explained():
    with pytest.raises(PikitError, match=r"ffmpeg recorded nothing.*capture\.input"):
        await record(Capture(input_format="lavfi", input="nonsense"), asyncio.Event())
    with pytest.raises(PikitError, match="Install ffmpeg"):
        await record(Capture(ffmpeg_path="/no/ffmpeg"), asyncio.Event())
    assert await record(Capture(input_format="lavfi", input="sine", max_seconds=0.01), asyncio.Event()) == b""
