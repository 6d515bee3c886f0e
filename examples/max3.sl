; The largest of three integers, from what must hold of it.
(set-logic LIA)
(synth-fun max3 ((x Int) (y Int) (z Int)) Int
  ((I Int) (B Bool))
  ((I Int (x y z 0 1 (+ I I) (- I I) (ite B I I)))
   (B Bool ((and B B) (not B) (<= I I)))))
(declare-var x Int)
(declare-var y Int)
(declare-var z Int)
(constraint (>= (max3 x y z) x))
(constraint (>= (max3 x y z) y))
(constraint (>= (max3 x y z) z))
(constraint (or (= (max3 x y z) x) (= (max3 x y z) y) (= (max3 x y z) z)))
(check-synth)
