package evidence

import "testing"

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1e-9: "<0.1%", 0.004: "0.4%", 0.596: "60%", 0.996: "99.6%", 0.99999: ">99.9%", 1: "100%"} {
		if got := Percent(share); got != want {
			t.Errorf("Percent(%v) = %s, want %s", share, got, want)
		}
	}
}
