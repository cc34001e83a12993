package tap_test

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/history"
)

func TestAWatchOverAWebSocketGetsItsEvents(t *testing.T) {
	inBubble(t, history.Unscheduled, 0, func(f *fixture) {
		connection := f.Connect("shop", nil)
		request := httptest.NewRequestWithContext(f.t.Context(), http.MethodGet, "http://api/api/v1/namespaces/default/configmaps?watch=true", nil)
		request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="}}
		response, err := connection.RoundTrip(request)
		f.must(err)
		defer response.Body.Close()
		f.must(f.create(connection, "a"))
		f.releaseAll()
		frame, err := bufio.NewReader(response.Body).ReadString('}')
		f.must(err)
		const finalText = "\x81"
		if response.StatusCode != http.StatusSwitchingProtocols || !strings.HasPrefix(frame, finalText) || !strings.Contains(frame, `{"type":"ADDED"`) {
			t.Errorf("got %s and %q", response.Status, frame)
		}
	})
}
