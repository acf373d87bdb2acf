package evidence

import "testing"

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1e-9: "<0.1%", 0.004: "0.4%", 0.596: "60%",
		0.996: "99.6%", 0.99999: ">99.9%", 1: "100%"} {
		if got := Percent(share); got != want {
			t.Errorf("Percent(%v) = %s, want %s", share, got, want)
		}
	}
}

func TestNamed(t *testing.T) {
	for count, want := range []string{"no broker", "broker 1", "brokers 1 and 2", "brokers 1, 2 and 3", "brokers 1, 2, 3 and 1 more"} {
		if got := Named("broker", []int{1, 2, 3, 4}[:count], 3); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
