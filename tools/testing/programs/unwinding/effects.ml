(* SPDX-License-Identifier: GPL-2.0 *)
(* Burns CPU time under two effect handlers, each of which has its own stack. *)
let total = ref 0

let[@inline never] spin () =
  for i = 1 to 200_000 do total := !total lxor i done

let handled body = Effect.Deep.try_with body () { effc = (fun _ -> None) }

let[@inline never] innermost () = while Sys.time () < 0.5 do spin () done
let[@inline never] inner () = handled innermost; incr total
let[@inline never] outer () = handled inner; incr total
let () = outer ()
