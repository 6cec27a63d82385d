package panestate

import "testing"

func TestWhichQuestionsAskForACredential(t *testing.T) {
	for _, c := range []struct {
		line, prompt string
		credential   bool
	}{
		{"Token: ", "Token: ", true}, {"Token:", "Token:", true}, {"Token: abc", "Token: ", true}, {"Token: [secret] ", "Token: ", true},
		{"AWS Secret Access Key [None]: ", "AWS Secret Access Key [None]: ", true}, {"Paste your API key ", "Paste your API key ", true},
		{"Verification code? 12", "Verification code? ", true},
		{"Name: ", "Name: ", false}, {"Keyboard layout: ", "Keyboard layout: ", false}, {"Replace the key? [y/N] ", "Replace the key? [y/N] ", false},
		{"File in which to save the key: ", "File in which to save the key: ", false},
	} {
		if prompt, credential := Question(c.line); prompt != c.prompt || credential != c.credential {
			t.Errorf("%q gave %q and %v", c.line, prompt, credential)
		}
	}
}
