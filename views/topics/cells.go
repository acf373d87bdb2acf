package topics

import (
	"kwhere/internal/text/human"
	"kwhere/internal/topics"
	"kwhere/ui"
	"kwhere/views/kit"
)

func rateCell(perSecond float64, known bool) ui.Text {
	switch {
	case !known:
		return kit.Missing(nil)
	case perSecond == 0:
		return ui.Dim(human.Rate(0))
	}
	return ui.Plain(human.Rate(perSecond))
}

func rateOf(rate topics.Rate) float64 {
	perSecond, _ := rate.PerSecond()
	return perSecond
}
