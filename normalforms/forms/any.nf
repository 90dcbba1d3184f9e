version 1

form any {
  summary "Always holds"
}
