package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"
)

const (
	fonts     = `"DejaVu Sans Mono",Menlo,"Cascadia Mono",Consolas,"Liberation Mono",monospace`
	barHeight = 32
	margin    = 10
)

// picture draws a window with one screen in it, or with several in turn, frameTime apart.
// It uses no script and nothing from outside, which GitHub would not show.
func picture(frames []grid, colours palette, title string) []byte {
	p := &painter{palette: colours}
	width, height := len(frames[0][0])*cellWidth, len(frames[0])*cellHeight
	var screen, motion string
	if len(frames) == 1 {
		screen = p.still(frames[0])
	} else {
		screen, motion = p.animation(frames)
	}

	var svg bytes.Buffer
	outerWidth, outerHeight := width+2*margin, barHeight+height+2*margin
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`+"\n",
		outerWidth, outerHeight)
	fmt.Fprintf(&svg, "<style>text{font-family:%s;font-size:%gpx;font-variant-ligatures:none}", fonts, fontSize)
	for _, style := range p.styles {
		fmt.Fprintf(&svg, ".%s{%s}", p.class(style), style)
	}
	fmt.Fprintf(&svg, "%s</style>\n%s\n", motion, window(colours, outerWidth, outerHeight, title))
	fmt.Fprintf(&svg, `<svg x="%d" y="%d" width="%d" height="%d">`+"\n%s</svg>\n</svg>\n", margin, barHeight+margin, width, height, screen)
	return svg.Bytes()
}

func window(colours palette, width, height int, title string) string {
	const radius = 8
	edge, muted := hex(mix(colours.text, colours.bar, 0.2)), hex(mix(colours.text, colours.bar, 0.55))
	outline := fmt.Sprintf(`<rect x=".5" y=".5" width="%d" height="%d" rx="%d"`, width-1, height-1, radius)
	svg := fmt.Sprintf(`%s fill="%s"/>`, outline, hex(colours.background))
	svg += fmt.Sprintf(`<path d="M0 %[1]dV%[2]da%[2]d %[2]d 0 0 1 %[2]d -%[2]dH%[3]da%[2]d %[2]d 0 0 1 %[2]d %[2]dV%[1]dz" fill="%[4]s"/>`,
		barHeight, radius, width-radius, hex(colours.bar))
	svg += fmt.Sprintf(`%s fill="none" stroke="%s"/>`, outline, edge)
	for button := range 3 {
		svg += fmt.Sprintf(`<circle cx="%d" cy="%d" r="5" fill="%s"/>`, 22+18*button, barHeight/2, edge)
	}
	return svg + fmt.Sprintf(`<text x="%d" y="%d" fill="%s" text-anchor="middle" style="font-size:12px">%s</text>`,
		width/2, barHeight/2+4, muted, html.EscapeString(title))
}

func (p *painter) still(screen grid) string {
	var svg strings.Builder
	for y, cells := range screen {
		if row := p.row(cells); row != "" {
			fmt.Fprintf(&svg, `<g transform="translate(0 %d)">%s</g>`+"\n", y*cellHeight, row)
		}
	}
	return svg.String()
}

// animation lays the frames one below the other, like a film, which the CSS pulls past the window.
// Each distinct row and frame is drawn once. Where nothing may move, the last frame shows.
func (p *painter) animation(frames []grid) (screen, css string) {
	height := len(frames[0]) * cellHeight
	var rows, film []string
	place := func(list *[]string, item string) int {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
		return slices.Index(*list, item)
	}
	places := make([]int, len(frames))
	for i, screen := range slices.Backward(frames) {
		var frame strings.Builder
		for y, cells := range screen {
			if row := p.row(cells); row != "" {
				fmt.Fprintf(&frame, `<use href="#r%d" y="%d"/>`, place(&rows, row), y*cellHeight)
			}
		}
		places[i] = place(&film, frame.String())
	}

	var svg, keyframes strings.Builder
	svg.WriteString("<defs>\n")
	for i, row := range rows {
		fmt.Fprintf(&svg, `<g id="r%d">%s</g>`+"\n", i, row)
	}
	svg.WriteString("</defs>\n<g id=\"film\">\n")
	for i, frame := range film {
		fmt.Fprintf(&svg, `<g transform="translate(0 %d)">%s</g>`+"\n", i*height, frame)
	}
	svg.WriteString("</g>\n")
	for i, at := range places {
		if i == 0 || at != places[i-1] {
			fmt.Fprintf(&keyframes, "%.4g%%{transform:translateY(%dpx)}", 100*float64(i)/float64(len(frames)), -at*height)
		}
	}
	return svg.String(), fmt.Sprintf(
		"@keyframes play{%s}#film{animation:play %dms step-end infinite}@media (prefers-reduced-motion){#film{animation:none}}",
		keyframes.String(), int64(len(frames))*frameTime.Milliseconds())
}
