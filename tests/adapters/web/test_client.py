"""The web client, under node."""

import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from exchanges import EXCHANGES, play
from websocket_rig import frames, listening, thing, trial

from gazecue.adapters.websocket.typescript import declarations

HERE = Path(__file__).parent

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


@pytest.mark.parametrize("name", EXCHANGES)
def test_exchange(name):
    play(name, ["node", "--experimental-websocket", HERE / "driver.js"])


async def test_a_trial_that_began_in_the_first_frame_and_ended_before_the_link_was_up_is_whole():
    scene = {0.0: [thing("cup", 15), thing("tv", -15), trial("7")]}
    scene[1.2] = [{"type": "trial_end"}, {"type": "remove", "id": "cup"}]
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ Client }} from "{(HERE.parents[2] / "adapters/web/src/client.js").as_uri()}";
        const client = new Client({{ url: process.argv.at(-1), axes: "unity" }});
        for (const frame of JSON.parse(readFileSync(0))) {{
          frame.scene.forEach((message) => client.send(message));
          client.frame(frame);
        }}
        client.on("connected", () => client.frame({{ time: 10 }}));
        client.on("first_hit", (hit) => (console.log(JSON.stringify(hit)), client.close()));
    """
    command = ["node", "--experimental-websocket", "--input-type=module", "-e", script]
    kept = json.dumps(frames(3, [(0.6, 15)], scene)).encode()
    async with listening() as engine:
        said = await asyncio.to_thread(
            subprocess.check_output, [*command, engine.url], input=kept, timeout=60
        )
    hit = json.loads(said)
    assert (hit["trial"], hit["object"]) == ("7", "cup")
    assert hit["start"] - hit["time"] + hit["app_time"] == pytest.approx(7.64, abs=0.02)
    assert hit["probability"] == pytest.approx(0.5, abs=0.05)
    (result,) = (each for each in engine.heard if each.type == "trial_end")
    assert result.usable and result.time - result.start == pytest.approx(1.2, abs=0.01)


def test_the_types_claim_nothing_that_the_engine_no_longer_has():
    def fields(text):
        blocks = re.findall(r"interface (\w+) \{(.*?)\n\}", text, re.DOTALL)
        return {(name, key) for name, body in blocks for key in re.findall(r"(\w+)\??:", body)}

    shipped = fields((HERE.parents[2] / "adapters/web/src/protocol.d.ts").read_text())
    assert ("Cue", "highlight") in shipped and shipped <= fields(declarations())


@pytest.mark.skipif(not (HERE / "node_modules").is_dir(), reason="needs `npm install` here")
def test_the_types_accept_right_uses_and_reject_wrong_ones():
    compiler = ["node", HERE / "node_modules/typescript/bin/tsc", "--project", HERE]
    done = subprocess.run(compiler, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_poses_are_written_to_five_decimals():
    numbers = np.random.default_rng(0).normal(0, 1, (2000, 7)) * 10.0 ** np.arange(-5, 9, 2)
    numbers[0] = 0, -0.0, 9.999996, 10, -100, 0.99999, 1e-9
    module = (HERE.parents[2] / "adapters/web/src/scene-outbox.js").as_uri()
    script = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ SceneOutbox }} from "{module}";
        const outbox = new SceneOutbox();
        JSON.parse(readFileSync(0)).forEach((pose, n) => {{
          outbox.add({{ type: "object", id: `ö${{n}}`, position: [0, 0, 0], radius: 1 }});
          outbox.move(`ö${{n}}`, ...pose);
        }});
        console.log(`[${{Buffer.from(outbox.take(0).scene)}}]`);
    """
    command, poses = ["node", "--input-type=module", "-e", script], json.dumps(numbers.tolist())
    said = json.loads(subprocess.check_output(command, input=poses.encode()))
    assert [each["id"] for each in said] == [f"ö{n}" for n in range(2000)]
    assert np.abs([each["position"] + each["rotation"] for each in said] - numbers).max() < 5.1e-6
