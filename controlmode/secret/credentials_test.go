package secret

import (
	"cmp"
	"strings"
	"testing"

	"github.com/panewire/panewire/controlmode/internal/assert"
)

func TestWhichValuesAreMasked(t *testing.T) {
	const long, mask = "MadeUp0123456789", "[secret:N]"
	for _, c := range []struct{ name, value, want string }{
		{"GITHUB_TOKEN", long, mask}, {"PGPASSWORD", long, mask}, {"npm_config__authToken", long, mask},
		{"AWS_ACCESS_KEY_ID", long, mask}, {"DB_PASS", long, mask}, {"SECRET_KEY_BASE", long, mask},
		{"SLACK_WEBHOOK_URL", "https://example.test/" + long, mask}, {"AWS_SECRET_ACCESS_KEY", "/ABCDEF/made+up0123456789", mask},
		{"GITHUB_TOKEN", long[1:], ""}, {"TOKENIZER", long, ""}, {"KEYMAP", long, ""}, {"MONKEY", long, ""}, {"GIT_AUTHOR_DATE", long, ""},
		{"SSH_PUBLIC_KEY", long, ""}, {"GIT_CONFIG_KEY_0", long, ""}, {"TOKEN_FILE", long, ""}, {"AUTH_URL", "https://example.test/login", ""},
		{"SSH_KEY", "/Users/Someone/.ssh/id_rsa", ""}, {"TLS_KEY", "~/certificates/server", ""}, {"CREDENTIALS", "config/keys/service.json", ""},
		{"URL", "postgres://postgres:postgres@db/postgres", "postgres://postgres:" + mask + "@db/postgres"},
		{"URL", "redis://:p@ss@cache:6379", "redis://:" + mask + "@cache:6379"},
		{"URL", "https://" + long + "@example.test/a.git", "https://" + mask + "@example.test/a.git"},
		{"URL", "jdbc:mysql://db/a?user=b&password=c&ssl=1", "jdbc:mysql://db/a?user=b&password=" + mask + "&ssl=1"},
		{"DB", "Server=db;Password=c;Pooling=1", "Server=db;Password=" + mask + ";Pooling=1"},
		{"ConnectionStrings__Db", long, mask}, {"AUTH_MODE", "client_credentials", ""}, {"AUTH_USER_MODEL", "accounts.CustomUser", ""},
		{"URL", "http://localhost:8080/a@b", ""}, {"URL", "ssh://git@example.test:22/a", ""},
	} {
		vault := &Vault{}
		vault.LearnCredentials([]string{c.name + "=" + c.value})
		got := vault.Secrets().Redact(c.value)
		assert.Equal(t, c.name+"="+c.value, got, cmp.Or(strings.ReplaceAll(c.want, ":N]", ":"+c.name+"]"), c.value))
	}
}

func TestALineOfAKeyAndAQuotedValueAreMasked(t *testing.T) {
	line := strings.Repeat("MadeUp01", 8)
	vault := &Vault{}
	vault.LearnCredentials([]string{"KEY=-----BEGIN KEY-----\n" + line + "\n-----END KEY-----", `TOKEN=made"up<0123456789`})
	assert.Equal(t, "masked", vault.Secrets().Redact(line+` "made\"up<0123456789"`), `[secret:KEY] "[secret:TOKEN]"`)
}
