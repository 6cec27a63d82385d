package host

import "errors"

// SSHOptions adjusts how ssh is called.
type SSHOptions struct {
	// ConfigFile replaces the person's ssh configuration, as ssh -F does.
	ConfigFile string
}

// SSH returns the machine at destination.
func SSH(destination string, opts SSHOptions) (*Host, error) {
	return nil, errors.New("ssh is not supported yet")
}
