package main

import (
	"fmt"
	"image/color"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"kwhere/themes"
)

// palette has the colours that a terminal, not a program, chooses.
type palette struct{ text, background, bar color.Color }

func paletteFor(theme string) palette {
	switch theme {
	case themes.Light:
		return palette{ansi.HexColor("#1c2128"), ansi.HexColor("#ffffff"), ansi.HexColor("#eceff3")}
	case themes.HighContrast:
		return palette{ansi.HexColor("#ffffff"), ansi.HexColor("#000000"), ansi.HexColor("#1c1c1c")}
	}
	return palette{ansi.HexColor("#d5dbe5"), ansi.HexColor("#10141c"), ansi.HexColor("#1b212d")}
}

// colours resolves a style. paper is the cell's background.
func (p palette) colours(style uv.Style) (ink, paper color.Color) {
	ink, paper = p.text, p.background
	if style.Fg != nil {
		ink = style.Fg
	}
	if style.Bg != nil {
		paper = style.Bg
	}
	if style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	if style.Attrs&uv.AttrFaint != 0 {
		ink = mix(ink, paper, 0.6)
	}
	return ink, paper
}

// mix lays a share of ink over paper.
func mix(ink, paper color.Color, share float64) color.Color {
	a, b := rgb(ink), rgb(paper)
	between := func(a, b uint8) uint8 { return uint8(float64(a)*share + float64(b)*(1-share) + 0.5) }
	return color.RGBA{between(a.R, b.R), between(a.G, b.G), between(a.B, b.B), 0xff}
}

func rgb(c color.Color) color.RGBA { return color.RGBAModel.Convert(c).(color.RGBA) }

func hex(c color.Color) string {
	v := rgb(c)
	return fmt.Sprintf("#%02x%02x%02x", v.R, v.G, v.B)
}
