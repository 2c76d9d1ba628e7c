// A live game, as a spectator sees it.

import { setup } from "./cards.js";
import { follow } from "./server.js";
import { announce, announceEnding, showLog } from "./story.js";
import { show } from "./table.js";

let version;

function receive({ scene, log, ending }) {
  show(scene, { move: log.at(-1), fly: scene.version === version + 1, over: Boolean(ending) });
  version = scene.version;
  showLog(log);
  if (!ending) return announce(`${setup.names[scene.mover]} to move`, "Both hands stay hidden until the game is over.");
  announceEnding(ending, scene);
  stop();
}

const stop = follow(`${location.pathname}/feed`, (text) => receive(JSON.parse(text)));
receive(setup.position);
