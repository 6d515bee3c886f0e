; From "Ada Lovelace" to "A. Lovelace".
(set-logic SLIA)
(synth-fun shorten ((name String)) String
  ((S String) (I Int))
  ((S String (name " " "." (str.++ S S) (str.at S I) (str.substr S I I)))
   (I Int (0 1 (+ I I) (- I I) (str.len S) (str.indexof S S I)))))
(constraint (= (shorten "Ada Lovelace") "A. Lovelace"))
(constraint (= (shorten "Alan Turing") "A. Turing"))
(constraint (= (shorten "Grace Hopper") "G. Hopper"))
(check-synth)
