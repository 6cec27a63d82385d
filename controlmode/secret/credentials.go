package secret

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/panewire/panewire/controlmode/lazy"
	"github.com/panewire/panewire/controlmode/parse"
	"github.com/panewire/panewire/controlmode/transcript"
)

// shortestCredential is the least of a value that is masked wherever it stands.
const shortestCredential = 16

var (
	credentialName = lazy.Regexp(`(TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|` +
		`(API|ACCESS|PRIVATE|AUTH)KEY)S?([^A-Z]|$)|` +
		`(^|[^A-Z])(KEYS?|PASS|PWD|PAT|AUTH|AUTHORIZATION|BEARER|COOKIE|JWT|WEBHOOK|DSN|CONNECTION_?STRINGS?)([^A-Z]|$)`)
	// aboutCredential names what only says where a credential is, or of which kind.
	aboutCredential = lazy.Regexp(`_(FILE|PATH|DIR|SOCK|HOST|DOMAIN|ENDPOINT|UR[IL]|` +
		`NAME|USER|USERNAME|EMAIL|TYPE|METHOD|PROVIDER|HELPER|STORE|` +
		`MODE|MODEL|ISSUER|AUDIENCE|SCOPES?|BACKEND|COMMAND|CMD|ARN|ID)$|PUBLIC|^GIT_CONFIG_KEY_|^PWD$`)
	credentialAfterAll = lazy.Regexp(`(ACCESS_KEY|SECRET)_ID$|WEBHOOK_UR[IL]$`)

	pathValue   = lazy.Regexp(`^(~|\.{0,2})/|^[\w.-]+(/[\w.-]+)+\.[a-z0-9]{1,5}$`)
	base64Value = lazy.Regexp(`^([a-z0-9+/]*[A-Z]){6}[A-Za-z0-9+/]*=*$`) // which may start with a slash
	// A password may hold "@", so the last one before the path ends it.
	urlPassword  = lazy.Regexp(`://[^\s/:@]*(:)([^\s/]+)(@)|(?i:[?&;](password=))([^\s&;]+)`)
	urlToken     = lazy.Regexp(`://([^\s/:@]{16,})@`)
	notInAnyName = lazy.Regexp(`[^\w.-]`)
)

// credential is a value that is masked where it stands between before and after.
type credential struct{ name, before, value, after string }

func (c credential) secret() transcript.Secret {
	return transcript.NewSecret(c.name, c.before, c.value, c.after)
}

// credentialsIn returns what must not be shown of a variable.
func credentialsIn(name, value string) (found []credential) {
	add := func(before, value, after string) {
		if len(value) >= shortestCredential {
			before, after = "", ""
		} else if before == "" {
			return
		}
		c := credential{notInAnyName().ReplaceAllString(name, "_"), before, value, after}
		found = append(found, c)
		// Arguments, errors and many programs quote it.
		quoted, _ := json.Marshal(value) // No string fails.
		if c.value = htmlAsItIs.Replace(string(quoted[1 : len(quoted)-1])); c.value != value {
			found = append(found, c)
		}
	}
	isPath := func() bool { return pathValue().MatchString(value) && !base64Value().MatchString(value) }
	if len(value) >= shortestCredential && NamedLikeCredential(name) && !isPath() {
		add("", value, "")
		// A search or head shows only some lines of a key.
		for _, line := range parse.SplitLines(value) {
			if line != value && len(line) >= 2*shortestCredential && !strings.Contains(line, " ") {
				add("", line, "")
			}
		}
	}
	if !strings.Contains(value, "://") && !strings.Contains(strings.ToLower(value), ";password=") {
		return found
	}
	for _, m := range urlPassword().FindAllStringSubmatch(value, -1) {
		add(m[1]+m[4], m[2]+m[5], m[3])
		if decoded, err := url.PathUnescape(m[2] + m[5]); err == nil && decoded != m[2]+m[5] {
			add("", decoded, "")
		}
	}
	for _, m := range urlToken().FindAllStringSubmatch(value, -1) {
		add("", m[1], "")
	}
	return found
}

var htmlAsItIs = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// NamedLikeCredential reports a variable whose value is masked if it is long enough.
func NamedLikeCredential(name string) bool {
	name = strings.ToUpper(name)
	return credentialName().MatchString(name) &&
		(!aboutCredential().MatchString(name) || credentialAfterAll().MatchString(name))
}
