package suggest

import "testing"

func TestQuestion(t *testing.T) {
	known := []string{"clicks", "orders", "orders.dlq", "user.profiles"}
	for typed, want := range map[string]string{
		"odrers":        " (did you mean orders?)",
		"Order":         " (did you mean orders or orders.dlq?)",
		"user_profiles": " (did you mean user.profiles?)",
		"payments":      "",
		"":              "",
	} {
		if got := Question(typed, known); got != want {
			t.Errorf("Question(%q) = %q, want %q", typed, got, want)
		}
	}
}
