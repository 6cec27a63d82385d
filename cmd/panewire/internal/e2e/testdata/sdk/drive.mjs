// Calls every tool once through the official TypeScript SDK, which validates
// each result against the tool's output schema, then reads each resource and prompt.
//
// usage: node drive.mjs PANEWIRE
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "sdk-test", version: "1" });
await client.connect(new StdioClientTransport({
  command: process.argv[2],
  args: ["--safety", "destructive"],
  // The SDK's stripped environment, and only what keeps tmux's sockets private.
  env: { TMUX_TMPDIR: process.env.TMUX_TMPDIR },
}));

const { tools } = await client.listTools();
const uncalled = new Set(tools.map((tool) => tool.name));
assert.deepEqual(tools.filter((tool) => !tool.outputSchema).map((tool) => tool.name), ["screenshot_pane"]);

async function call(name, args = {}) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, `${name}: ${result.content[0].text}`);
  assert.ok(result.structuredContent, `${name} has no structured result`);
  uncalled.delete(name);
  return result.structuredContent;
}

assert.deepEqual((await call("list_sessions")).result, []);
const session = await call("create_session", { session_name: "first", x: 120, y: 40 });
const { session_id } = session;
const pane = { pane_id: session.active_pane_id };
await call("rename_session", { session_id, new_name: "sdk" });

const ran = await call("run_command", { ...pane, command: "echo é$((6 * 7))" });
assert.deepEqual([ran.output, ran.exit_status], [["é42"], 0]);
assert.equal((await call("wait_for_command", { command_id: ran.command_id })).exit_status, 0);
assert.equal((await call("list_commands", pane)).result[0].command_id, ran.command_id);
const file = { ...pane, path: `${process.env.TMUX_TMPDIR}/sdk.txt` };
await call("write_file", { ...file, content: "é\n" });
assert.equal((await call("read_file", file)).content, "é\n");
await call("send_keys", { ...pane, keys: "echo sent$((1 + 1))" });
assert.ok((await call("wait_for_text", { ...pane, patterns: ["sent2"] })).found);
assert.ok((await call("send_and_wait", { ...pane, text: "echo said$((1 + 1))", patterns: ["said2"] })).found);
assert.equal((await call("search_panes", { pattern: "said2" })).total_panes_matched, 1);
for (const name of ["capture_pane", "capture_since", "snapshot_pane", "get_pane_info", "pipe_pane", "enter_copy_mode", "exit_copy_mode", "clear_pane"]) {
  await call(name, pane);
}
const picture = await client.callTool({ name: "screenshot_pane", arguments: pane });
assert.deepEqual([picture.content[1].mimeType, picture.structuredContent], ["image/png", undefined]);
uncalled.delete("screenshot_pane");
const mouse = await call("start_process", { command: "printf '\\033[?1000hpress'; cat", patterns: ["press"] });
await call("click", { pane_id: mouse.pane_id, text: "press", timeout: 0 });
assert.equal((await call("ask_person", { ...pane, message: "Anyone?" })).outcome, "nobody_attached");
await call("paste_text", { ...pane, text: "# pasted" });
await call("send_keys_batch", { operations: [{ ...pane, keys: "" }] });
await call("display_message", { ...pane, format_string: "#{pane_id}" });
await call("set_pane_title", { ...pane, title: "title" });

const started = await call("start_process", { command: "echo up; sleep 100", patterns: ["up"] });
assert.ok((await call("interrupt", { pane_id: started.pane_id })).stopped);
await call("close_pane", { pane_id: mouse.pane_id });

const { buffer_name } = await call("load_buffer", { content: "# buffered" });
await call("show_buffer", { buffer_name });
await call("paste_buffer", { ...pane, buffer_name });
await call("delete_buffer", { buffer_name });
await call("signal_channel", { channel: "done" });
await call("wait_for_channel", { channel: "done" });
await call("set_option", { option: "@sdk", value: "1" });
await call("show_option", { option: "@sdk" });
await call("set_environment", { name: "SDK", value: "1" });
await call("show_environment");
await call("show_hooks");
await call("show_hook", { hook_name: "after-new-window" });

const { window_id, active_pane_id } = await call("create_window", { session_id });
const split = { pane_id: (await call("split_window", { window_id })).pane_id };
await call("rename_window", { window_id, new_name: "second" });
await call("select_layout", { window_id, layout: "even-horizontal" });
await call("resize_window", { window_id, width: 100, height: 30 });
await call("find_pane_by_position", { window_id, corner: "top-left" });
await call("move_window", { window_id, destination_index: "9" });
await call("select_window", { window_id });
await call("get_window_info", { window_id });
await call("select_pane", split);
await call("resize_pane", { ...split, width: 30 });
await call("swap_pane", { source_pane_id: split.pane_id, target_pane_id: active_pane_id });
await call("respawn_pane", split);
for (const name of ["list_servers", "get_server_info", "get_session_info", "list_windows", "list_panes"]) {
  await call(name);
}
await call("retrieve_tools", { query: "resize" });
for (const tier of ["readonly", "mutating", "destructive"]) {
  assert.equal((await call(`call_${tier}_tools_batch`, { operations: [{ tool: "list_panes" }] })).succeeded, 1);
}

const paneUri = (await call("get_pane_info", pane)).uri;
for (const uri of ["tmux://sessions", "tmux://sessions/sdk", "tmux://sessions/sdk/windows", "tmux://sessions/sdk/windows/9", paneUri, `${paneUri}/content`]) {
  assert.equal((await client.readResource({ uri })).contents.length, 1, uri);
}
for (const prompt of (await client.listPrompts()).prompts) {
  const required = (prompt.arguments ?? []).filter((argument) => argument.required);
  const args = Object.fromEntries(required.map(({ name }) => [name, name === "pane_id" ? pane.pane_id : "x"]));
  assert.ok((await client.getPrompt({ name: prompt.name, arguments: args })).messages.length > 0, prompt.name);
}

await call("create_session", { session_name: "last" });
await call("kill_pane", split);
await call("kill_window", { window_id });
await call("kill_session", { session_id });
await call("kill_server");
await client.close();

assert.deepEqual([...uncalled], [], "tools that this test does not call");
console.log(`called ${tools.length} tools`);
