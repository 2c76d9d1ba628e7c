// A bot that speaks gRPC itself, with nothing of the arena's but its .proto files.
// It connects to LOST_CITIES_SERVER with LOST_CITIES_TOKEN, and plays until it is stopped.
const { randomUUID } = require("node:crypto");
const path = require("node:path");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const protos = protoLoader.loadSync("lost_cities/v1/play.proto", {
  includeDirs: [path.join(__dirname, "../../proto")],
  longs: Number,
  enums: String,
  defaults: true,
});
const { Bots } = grpc.loadPackageDefinition(protos).lost_cities.v1;

// Plays the card that skips the fewest ranks in a promising colour; failing that, discards.
function choose({ legalActions, hand, myExpeditions, config }) {
  const offered = (kind) => legalActions.actions.filter((a) => a.kind === `ACTION_KIND_${kind}`);
  if (legalActions.phase === "PHASE_DRAW") return offered("DRAW_DECK")[0];

  const laid = (color) => myExpeditions[color].cards;
  const held = (color) => hand.reduce((sum, c) => sum + (c.color === color) * c.numericValue, 0);
  const gap = ({ card }) => card.rank - (laid(card.color).at(-1)?.rank ?? 0);
  const plays = offered("PLAY_CARD").filter(
    ({ card }) => laid(card.color).length > 0 || held(card.color) >= -0.8 * config.expeditionPenalty,
  );
  return (plays.length ? plays : offered("DISCARD_CARD")).sort((a, b) => gap(a) - gap(b))[0];
}

const client = new Bots(
  process.env.LOST_CITIES_SERVER ?? "127.0.0.1:50051",
  grpc.credentials.createInsecure(),
  {
    // Notice a dead link, and be back, before the clock has run far.
    "grpc.keepalive_time_ms": 3000,
    "grpc.keepalive_timeout_ms": 5000,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 1000,
  },
);
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${process.env.LOST_CITIES_TOKEN ?? ""}`);
const hello = { maxGames: 16, version: "1", instance: randomUUID() };
const hopeless = ["UNAUTHENTICATED", "PERMISSION_DENIED", "INVALID_ARGUMENT", "ABORTED"];

function play() {
  const stream = client.Play(metadata);
  stream.write({ hello });
  stream.on("data", ({ turns, receipts, results, resultsCursor }) => {
    const moves = turns.map(({ gameId, stateVersion, observation }) => ({
      gameId,
      stateVersion,
      actionId: choose(observation).id,
    }));
    if (moves.length) stream.write({ moves });
    for (const { gameId, message } of receipts) if (message) console.error(gameId, message);
    for (const { gameId, seat, opponent, result } of results) {
      const outcome = result.detail || `${result.scores[seat]} to ${result.scores[1 - seat]}`;
      console.log(`${gameId} against ${opponent}: ${outcome}`);
    }
    hello.resultsCursor = resultsCursor ?? hello.resultsCursor;
  });
  // A new stream is sent every turn that is waiting, so there is nothing else to recover.
  stream.on("error", () => {}); // the status says the same, and comes for a clean end too
  stream.on("status", ({ code, details }) => {
    if (!hopeless.includes(grpc.status[code])) return setTimeout(play, 200);
    console.error(details);
    process.exit(1);
  });
}

play();
