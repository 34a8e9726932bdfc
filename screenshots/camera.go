package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"fabscope/lab/rxe"
	"fabscope/lab/term"
)

const (
	patience = 3 * time.Minute
	// settle lets the explorer draw what a key asked for.
	settle    = 400 * time.Millisecond
	frameTime = 300 * time.Millisecond
)

// A sitting is one start of the explorer, and what is done and pictured in it.
type sitting struct {
	name, command string
	columns, rows int
	env           []string
	light         bool
	// inLab runs it on the first of four nodes with Soft-RoCE, and not on this machine.
	inLab  bool
	script func(*camera)
}

// A camera looks at a terminal. After the first error, its methods do nothing.
type camera struct {
	ctx      context.Context
	terminal *term.Terminal
	lab      *rxe.Lab
	folder   string
	blank    picture
	// film holds the frames so far, while filming.
	film    []frame
	filming bool
	err     error
}

func (s studio) sit(ctx context.Context, sitting sitting) (err error) {
	c := camera{ctx: ctx, folder: s.folder, blank: picture{columns: cmp.Or(s.columns, sitting.columns), rows: cmp.Or(s.rows, sitting.rows), palette: dark}}
	if s.light || sitting.light {
		c.blank.palette = light
	}
	var machine term.Machine = term.Host{}
	if sitting.inLab {
		if c.lab, err = openLab(ctx, s.program); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, closeLab(c.lab)) }()
		machine, s.program = c.lab.Node(1), "fabscope"
	}
	c.terminal, err = term.Start(ctx, machine, term.Config{
		Command: `"$PROGRAM" ` + sitting.command, Env: append(sitting.env, "PROGRAM="+s.program), Columns: c.blank.columns, Rows: c.blank.rows,
	})
	if err != nil {
		return err
	}
	sitting.script(&c)
	return errors.Join(c.err, c.terminal.Close())
}

// press takes the names that tmux has for keys, between spaces.
func (c *camera) press(keys string) *camera {
	if c.err == nil {
		c.err = c.terminal.Press(c.ctx, strings.Fields(keys)...)
	}
	return c
}

// await waits for a screen that matches a regular expression.
func (c *camera) await(pattern string) *camera {
	if c.err == nil {
		_, c.err = c.terminal.WaitFor(c.ctx, patience, "(?s)"+pattern)
	}
	return c
}

// watch lets so many seconds pass. While filming, it takes the frames.
func (c *camera) watch(seconds float64) *camera {
	for end := time.Now().Add(time.Duration(seconds * float64(time.Second))); c.err == nil && time.Now().Before(end); {
		began := time.Now()
		time.Sleep(frameTime)
		if c.err = c.ctx.Err(); c.filming {
			c.film = append(c.film, frame{c.screen(), time.Since(began).Seconds()})
		}
	}
	return c
}

func (c *camera) screen() (screen string) {
	if c.err == nil {
		screen, c.err = c.terminal.ColouredScreen(c.ctx)
	}
	return screen
}

// take saves the screen as NAME.svg.
func (c *camera) take(name, title string) {
	time.Sleep(settle)
	c.save(name, title, []frame{{c.screen(), 1}})
}

// record saves what is watched during the scene as an animation.
func (c *camera) record(name, title string, scene func()) {
	c.film, c.filming = nil, true
	scene()
	c.filming = false
	c.save(name, title, c.film)
}

func (c *camera) save(name, title string, frames []frame) {
	if c.err != nil {
		return
	}
	p, path := c.blank, filepath.Join(c.folder, name+".svg")
	p.title, p.frames = title, frames
	if c.err = renameio.WriteFile(path, p.svg(), 0o644); c.err == nil {
		fmt.Println("wrote", path)
	}
}
