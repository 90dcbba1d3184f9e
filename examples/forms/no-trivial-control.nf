version 2

form no-trivial-control {
  summary "No branch is constant or empty, and no loop with constant bounds runs at most once"
  rule take-then:   scf.if(const 1) {$then} {_} => $then()
  rule take-else:   scf.if(const 0) {_} {$else} => $else()
  rule drop-branch: scf.if(_) {} {} => nothing
  rule no-trip:     scf.for(const l, const u, _, xs...) {_} => xs... if u <= l
  rule one-trip:    scf.for(const l, const u, const s, xs...) {$body} => $body(l, xs...) if l < u <= l + s
}
