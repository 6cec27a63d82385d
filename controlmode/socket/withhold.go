package socket

import (
	"slices"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
)

// withheld matches the MCP hosts' own variables and the model providers' keys.
const withheld = `^(` +
	`AGENT|AI_AGENT|CLAUDECODE|OPENCODE|GEMINI_CLI|` +
	`(ANTHROPIC|CLAUDE|CODEX|COPILOT|CURSOR|GEMINI_CLI|MCP|OPENCODE)_.*|` +
	`COREPACK_ENABLE_AUTO_PIN|NoDefaultCurrentDirectoryInExePath|npm_config_user_agent|` +
	`(AI21|AI_GATEWAY|AZURE_AI|AZURE_OPENAI|CEREBRAS|COHERE|DASHSCOPE|DEEPINFRA|DEEPSEEK|FIREWORKS|GEMINI|` +
	`GOOGLE_GENERATIVE_AI|GROQ|LITELLM|MINIMAX|MISTRAL|MOONSHOT|OLLAMA|OPENAI|OPENROUTER|PERPLEXITY|REPLICATE|` +
	`SAMBANOVA|TOGETHER|VOYAGE|XAI|ZAI|ZHIPU)_(.*_)?(KEY|TOKEN)|` +
	`(AZURE|CO|GOOGLE|NVIDIA)_API_KEY|AWS_BEARER_TOKEN_BEDROCK)$`

var withheldPattern = lazy.Regexp(withheld)

// withheldNames lists those of an environment, short of the ones in pass.
func withheldNames(environ, pass []string) (names []string) {
	pattern := withheldPattern()
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); pattern.MatchString(name) && !slices.Contains(pass, name) {
			names = append(names, name)
		}
	}
	return names
}

// withholding is an argv prefix that keeps them from tmux. Every client needs it:
// one starts the server with its own environment, and update-environment copies from any.
func withholding(names []string) (prefix []string) {
	for _, name := range names {
		prefix = append(prefix, "-u", name)
	}
	if prefix == nil {
		return nil
	}
	return append([]string{"/usr/bin/env"}, prefix...)
}

// Withhold removes the withheld variables from an environment, in place, short of the ones in pass.
func Withhold(environ, pass []string) []string {
	return slices.DeleteFunc(environ, func(entry string) bool { return withheldNames([]string{entry}, pass) != nil })
}
