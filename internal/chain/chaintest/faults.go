package chaintest

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/gorilla/websocket"
)

// Always is the count of a fault that never expires.
const Always = -1

// InjectFault applies fault to the next count calls of method. An empty method matches all.
func (p *Proxy) InjectFault(method string, count int, fault Fault) (stop func()) {
	return p.AddRule(func(call Call) *Fault {
		if count == 0 || (method != "" && call.Method != method) {
			return nil
		}
		count--
		return &fault
	})
}

// Blackout drops the connection of every request until restore is called.
func (p *Proxy) Blackout() (restore func()) { return p.InjectFault("", Always, Fault{Drop: true}) }

// PruneHistory answers requests for blocks and logs below firstBlock with error 4444, as a pruned node does.
func (p *Proxy) PruneHistory(firstBlock uint64) (restore func()) {
	return p.AddRule(func(call Call) *Fault {
		var number *hexutil.Uint64
		switch call.Method {
		case "eth_getBlockByNumber":
			if strings.HasPrefix(Param[string](call, 0), "0x") {
				number = Param[*hexutil.Uint64](call, 0)
			}
		case "eth_getLogs":
			number = Param[struct{ FromBlock *hexutil.Uint64 }](call, 0).FromBlock
		}
		if number == nil || uint64(*number) >= firstBlock {
			return nil
		}
		return &Fault{Error: &Error{Code: 4444, Message: "pruned history unavailable"}}
	})
}

// InjectRandomFaults applies a random fault, drawn from seed, to the fraction rate of all calls.
func (p *Proxy) InjectRandomFaults(seed uint64, rate float64) (stop func()) {
	random := rand.New(rand.NewPCG(seed, 0))
	faults := []Fault{
		{Drop: true},
		{LoseReply: true},
		{Repeat: true},
		{Delay: 100 * time.Millisecond},
		{Status: http.StatusTooManyRequests, Body: "slow down"},
		{Status: http.StatusBadGateway, Body: "<html>Bad Gateway</html>"},
		{Error: &Error{Code: -32005, Message: "request rate exceeded"}},
		{Error: &Error{Code: -32603, Message: "internal error"}},
	}
	return p.AddRule(func(Call) *Fault {
		if random.Float64() >= rate {
			return nil
		}
		return &faults[random.IntN(len(faults))]
	})
}

// RepeatLogs makes every event arrive twice.
func (p *Proxy) RepeatLogs() (stop func()) {
	return p.InjectFault("eth_getLogs", Always, Fault{Rewrite: Edit(func(logs *[]json.RawMessage) { *logs = append(*logs, *logs...) })})
}

// JSON encodes a value that is known to be encodable.
func JSON[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// Param decodes one of a call's parameters. It is the zero value where that does not fit.
func Param[T any](call Call, position int) (value T) {
	if position < len(call.Params) {
		_ = json.Unmarshal(call.Params[position], &value)
	}
	return value
}

// Edit makes a Fault's Rewrite from a change to the decoded result. A null result is left alone.
func Edit[T any](change func(*T)) func(json.RawMessage) json.RawMessage {
	return func(result json.RawMessage) json.RawMessage {
		var value *T
		if json.Unmarshal(result, &value) != nil || value == nil {
			return result
		}
		change(value)
		return JSON(value)
	}
}

// StartUnresponsiveWebSocket returns the URL of a WebSocket that accepts a subscription, stays open and sends nothing more.
func StartUnresponsiveWebSocket(t testing.TB) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = socket.Close() }()
		for {
			_, message, err := socket.ReadMessage()
			if err != nil {
				return
			}
			if call := (Call{}); json.Unmarshal(message, &call) == nil && call.Method == "eth_subscribe" {
				_ = socket.WriteJSON(reply{Version: call.Version, ID: call.ID, Result: JSON("0x1")})
			}
		}
	}))
	t.Cleanup(server.Close)
	return "ws" + strings.TrimPrefix(server.URL, "http")
}
