package live

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// withheld matches the MCP hosts' own variables and the model providers' keys.
const withheld = `^(` +
	`AGENT|AI_AGENT|CLAUDECODE|OPENCODE|GEMINI_CLI|(ANTHROPIC|CLAUDE|CODEX|COPILOT|CURSOR|GEMINI_CLI|MCP|OPENCODE)_.*|` +
	`(AI21|AI_GATEWAY|AZURE_AI|AZURE_OPENAI|CEREBRAS|COHERE|DASHSCOPE|DEEPINFRA|DEEPSEEK|FIREWORKS|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|` +
	`LITELLM|MINIMAX|MISTRAL|MOONSHOT|OLLAMA|OPENAI|OPENROUTER|PERPLEXITY|REPLICATE|SAMBANOVA|TOGETHER|VOYAGE|XAI|ZAI|ZHIPU)_(.*_)?(KEY|TOKEN)|` +
	`(AZURE|CO|GOOGLE|NVIDIA)_API_KEY|AWS_BEARER_TOKEN_BEDROCK)$`

// withholding returns an argv prefix that keeps those variables from tmux. Every client needs
// it: one starts the server with its own environment, and update-environment copies from any.
func withholding(pass []string) (args []string) {
	pattern := regexp.MustCompile(withheld)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); pattern.MatchString(name) && !slices.Contains(pass, name) {
			args = append(args, "-u", name)
		}
	}
	if args == nil {
		return nil
	}
	return append([]string{"/usr/bin/env"}, args...)
}
