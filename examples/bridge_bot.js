// A bot for the bridge: lost-cities match "node examples/bridge_bot.js" random
// It reads a position from each line of stdin, and prints one answer. A card is [color, rank].
const readline = require("node:readline");

function choose({ phase, actions, hand, rules, my_expeditions: expeditions }) {
  if (phase === "draw") return actions.find((action) => action.kind === "draw_deck");

  const face = ([, rank]) => (rank ? rules.min_rank + rank - 1 : 0);
  const held = (color) => hand.reduce((sum, card) => sum + (card[0] === color) * face(card), 0);
  const gap = ({ card: [color, rank] }) => rank - (expeditions[color].at(-1)?.[1] ?? 0);
  const promising = ({ card: [color] }) =>
    expeditions[color].length > 0 || held(color) >= -0.8 * rules.expedition_penalty;

  // Play the card that skips the fewest ranks; failing that, discard the least useful one.
  const plays = actions.filter((action) => action.kind === "play" && promising(action));
  const discards = actions.filter((action) => action.kind === "discard");
  return (plays.length ? plays : discards).sort((a, b) => gap(a) - gap(b))[0];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify({ action: choose(JSON.parse(line)).id }));
});
