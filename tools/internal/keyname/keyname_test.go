package keyname

import "testing"

func TestTranslate(t *testing.T) {
	for text, want := range map[string]string{
		"Ctrl+C": "C-c", "ctrl-c": "C-c", "CONTROL+d": "C-d", "Alt+Backspace": "M-BSpace", "Ctrl+Shift+Up": "C-S-Up",
		"Shift+Tab": "BTab", "Ctrl+-": "C--", "C-c": "C-c", "M-X": "M-X", "Escape": "Escape", "a+b": "a+b", "-": "-", "": "",
	} {
		if got, couldBeText := Translate(text); got != want || couldBeText {
			t.Errorf("%q: got %q, %v; want %q", text, got, couldBeText, want)
		}
	}
	if got, couldBeText := Translate("Esc"); got != "Escape" || !couldBeText {
		t.Errorf("Esc: got %q, %v", got, couldBeText)
	}
}
