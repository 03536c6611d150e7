// Command go is a bot with two flows of control on one session. It knows nothing
// of lockstep, and prints what each flow saw.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	ft "github.com/frametide/frametide/clients/go"
)

type bot struct {
	session *ft.Session

	mu   sync.Mutex
	seen []string
}

func main() {
	ctx, name := context.Background(), os.Getenv("FRAMETIDE_CLIENT_NAME")
	session, err := ft.Connect(ctx, os.Getenv("FRAMETIDE_ADDR"), ft.WithWorld(os.Getenv("FRAMETIDE_WORLD")), ft.WithClientName(name))
	if err != nil {
		log.Fatal(err)
	}
	session.Start(ctx, ft.Watch("score"))
	session.Start(ctx, ft.Delay(time.Hour))

	b := &bot{session: session}
	var flows sync.WaitGroup
	var errA, errB error
	flows.Go(func() {
		errA = b.play(ctx, "A", 3, ft.Delay(100*time.Millisecond), ft.Add("score", 1), ft.Get("score"))
	})
	flows.Go(func() { errB = b.play(ctx, "B", 2, ft.Delay(150*time.Millisecond), ft.Call("claim", name)) })
	flows.Wait()

	err = errors.Join(errA, errB, session.Close())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(b.seen, "\n"))
}

func (b *bot) play(ctx context.Context, flow string, rounds int, tasks ...ft.Task) error {
	for _, task := range slices.Repeat(tasks, rounds) {
		time.Sleep(time.Millisecond + rand.N(4*time.Millisecond)) // thinking
		result, err := b.session.Run(ctx, task)
		if err != nil {
			return err
		}
		value := result.Value.Any()
		if value == nil {
			value = "-"
		}
		b.mu.Lock()
		b.seen = append(b.seen, fmt.Sprintf("%s %d %v", flow, result.Frame, value))
		b.mu.Unlock()
	}
	return nil
}
