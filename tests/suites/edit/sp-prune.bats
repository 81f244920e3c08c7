load ../../helpers/common

# prunes STACK EXPECTED OPTION...
prunes() {
	stream "1 7 t $1" | sp-prune "${@:3}" | sp-aggregate --by 's=innermost 99 .' -f tsv |
		columns s weight >out
	same "$(cat out)" "$2|7"
}

# shortens NAME EXPECTED
shortens() {
	stream '1 1 t X' | NAME=$1 awk '$1 == "symbol:" { $0 = "  symbol: " ENVIRON["NAME"] } 1' |
		sp-prune --short | sed -n 's/^  symbol: //p' >out
	same "$(cat out)" "$2"
}

@test "--hide and --show" {
	prunes 'a;b;c;b' 'a <- c' --hide b
	prunes 'a;b;c;b' 'b <- b' --show b
	prunes 'a;b' - --hide .
}

@test "--root-at takes the outermost match and --leaf-at the innermost" {
	prunes 'a;x;b;x;c' 'a <- x <- b <- x' --root-at x
	prunes 'a;x;b;x;c' 'x <- b <- x <- c' --leaf-at x
	prunes 'a;b' 'a <- b' --root-at x --leaf-at x
}

@test "--collapse joins a run in one file" {
	prunes 'a@/l/p.so;b@/l/p.so;c@/l/q.so;m;d@/l/p.so' 'p.so <- q.so <- m <- p.so' --collapse file~so
}

@test "a collapsed frame keeps its run's classes and its mode" {
	stream '1 1 t a@[mod];b@[mod];main' | sed 's/vaddr_in_file: \([12]0\)/vaddr_in_file: ffffffffc00000\1/' |
		sp-classify -r 'A: ^a' -r 'B: ^b' | sp-prune --collapse file~mod >out.sp
	same "$(sp-aggregate --by mode,class --inclusive -f tsv out.sp | columns mode class inclusive_weight)" \
		$'kernel|A|1\nkernel|B|1'
}

@test "options apply in their order" {
	prunes 'a;b;c' 'a' --root-at b --hide b
	prunes 'a;b;c' 'a <- c' --hide b --root-at b
}

@test "--short drops parameters, qualifiers and clone suffixes" {
	shortens 'ns::f(int, char const*) const' ns::f
	shortens 'f(int) && [clone .isra.0] [clone .cold]' f
	shortens 'f(int) (.llvm.123)' f
	shortens 'inflate.part.0.cold' inflate
	shortens 'std::function<void (int)>::operator()(int) const' 'std::function<void (int)>::operator()'
	shortens '(anonymous namespace)::f(void (*)(int))' '(anonymous namespace)::f'
	shortens 'g(int)::{lambda(int)#1}::operator()(int) const' 'g::{lambda#1}::operator()'
	shortens 'operator<(A const&, A const&)' 'operator<'
	shortens 'A::operator<<(int)' 'A::operator<<'
	shortens 'A::operator->() const' 'A::operator->'
	shortens 'bool operator< <A>(A, A)' 'bool operator< <A>'
	shortens 'operator new(unsigned long)' 'operator new'
}

@test "--short drops a Java descriptor whole" {
	shortens 'Lcom/acme/Map;.load(I)V' 'Lcom/acme/Map;.load'
	shortens 'Lcom/acme/Map;::get(Ljava/lang/String;[[J)[Ljava/lang/Object;' 'Lcom/acme/Map;::get'
	shortens 'Lcom/acme/Map:.<init>(Ljava/lang/String:)V_[j]' 'Lcom/acme/Map:.<init>_[j]'
	shortens 'com.acme.Map.size()I [inlined]' 'com.acme.Map.size [inlined]'
}

@test "--short leaves other languages' names alone" {
	for name in 'net/http.(*conn).serve' 'android.os.Looper.loop' 'Foo.clone' '(garbage collector)' \
		'*libc.so.6[+27249]' 'f(unclosed'; do
		shortens "$name" "$name"
	done
}

@test "a pattern that never matched gets a warning" {
	stream '1 1 t a' | sp-prune --hide b 2>err >/dev/null
	contains "$(cat err)" "--hide: 'b' matched no sample"
}
