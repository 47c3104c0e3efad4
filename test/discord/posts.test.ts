import { expect, test } from "vitest";
import { toPost } from "../../src/discord/incoming/posts.ts";

function read(contents: object) {
  const reader = { bot: { application: { botId: "1", readsContent: false } }, asker: { id: "2", roles: [] } };
  const empty = { id: "3", author: { id: "4", username: "member" }, content: "", embeds: [], attachments: [] };
  const { text, isWithheld } = toPost(reader as never, { ...empty, ...contents } as never);
  return isWithheld ? "withheld" : text;
}

test("reads a poll, with its votes when Discord gives them", () => {
  const answers = ["Soup", "Salad"].map((text, index) => ({ answer_id: index + 1, poll_media: { text } }));
  const poll = { question: { text: "Lunch?" }, answers };
  expect(read({ poll })).toBe("[Poll] Lunch?\n- Soup\n- Salad");
  expect(read({ poll: { ...poll, results: { answer_counts: [{ id: 2, count: 3 }] } } })).toBe(
    "[Poll] Lunch?\n- Soup (votes: 0)\n- Salad (votes: 3)",
  );
});

test("reads the text displays of a Components V2 message, and no buttons", () => {
  const button = { type: 2, label: "Open" };
  const section = { type: 9, components: [{ type: 10, content: "Doors at nine" }], accessory: button };
  const container = { type: 17, components: [section, { type: 1, components: [button] }] };
  expect(read({ components: [{ type: 10, content: "# Concert" }, container] })).toBe("# Concert\nDoors at nine");
  expect(read({ components: [] })).toBe("withheld");
});
