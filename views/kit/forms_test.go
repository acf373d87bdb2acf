package kit

import (
	"strings"
	"testing"
)

func TestWholeNumber(t *testing.T) {
	for text, want := range map[string]int16{"7": 7, " 12 ": 12, "1,000": 1000, "30_000": 30000} {
		if got, err := WholeNumber[int16](Prefilled("replicas", text, ""), 1); got != want || err != nil {
			t.Errorf("%q gave %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "1 or more", "0": "1 or more", "1,2": "whole number", "1 2": "whole number", "1.5": "whole number", "40000": "too large",
	} {
		if _, err := WholeNumber[int16](Prefilled("replicas", text, ""), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
