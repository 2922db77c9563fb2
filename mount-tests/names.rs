//! Any key or qualifier as a file name.

use crate::fixture::run;

#[test]
fn plain_keys_and_qualifiers_appear_as_themselves() {
    run(r#"
        for name in 北京 'a b' 100% %zz a.b a@b '~a' 'a:b' 'back\slash' -; do
            mkdir "$T/rows/$name"
            echo v > "$T/rows/$name/cf:$name"
            lists "$T/rows/$name" "cf:$name"
        done
        always "lists \$T/rows r1 北京 'a b' 100% %zz a.b a@b '~a' 'a:b' 'back\slash' -"
    "#);
}

#[test]
fn awkward_keys_are_escaped() {
    run(r#"
        printf '%s\tcf:q\tv\n' a/b . .. .a %2F 'a\nb' '\xFF' '\x00' a@ a~ > $T/put
        names='a%2Fb %2E %2E. %2Ea %252F a%0Ab %FF %00 a%40 a%7E'
        always '
            lists $T/rows r1 $names
            for name in $names; do holds_bytes $T/rows/$name/cf:q v; done
        '
    "#);
}

#[test]
fn awkward_qualifiers_are_escaped() {
    run(r#"
        printf 'r2\tcf:%s\tv\n' '' a/b %2F 'a\nb' '\xFF' a@ a~ > $T/put
        names='cf: cf:a%2Fb cf:%252F cf:a%0Ab cf:%FF cf:a%40 cf:a%7E'
        lists $T/rows/r2 $names
        for name in $names; do history_is $T/rows/r2/$name v; done
    "#);
}

#[test]
fn an_escaped_name_makes_the_key_that_it_stands_for() {
    run(r#"
        mkdir $T/rows/a%2Fb%09%FF
        printf v > $T/rows/a%2Fb%09%FF/cf:%00%40
        rm -r $R
        holds $(cells) 'a/b\\t\\xFF\tcf:\\x00@\tv'
    "#);
}

#[test]
fn any_other_spelling_resolves_to_the_same_data() {
    run(r#"
        other=$T/rows/%72%31/%63f:%71
        holds $other a
        echo much-longer > $other
        is $(stat -c %s $C) 12
        history_is $C a much-longer
        printf 'a/b\tcf:q\tv\n' > $T/put
        holds_bytes $T/rows/a%2fb/cf:q v
        lists $T/rows a%2Fb r1
        rm $other
        absent $C
    "#);
}

#[test]
fn keys_that_look_like_the_trees_own_names_are_rows_like_any_other() {
    run(r#"
        printf '%s\tcf:q\tv\n' README control schema rows put 4913 > $T/put
        is $(ls -A $T/rows | wc -l) 7
        is $(cat $T/rows/*/cf:q | tr -cd v) vvvvvv
    "#);
}

#[test]
fn long_keys_get_distinct_aliases_that_last() {
    run(r#"
        long=$(printf 'k%.0s' $(seq 2000))
        printf '%s\tcf:q\t%s\n' ${long}1 1 ${long}2 2 ${long:0:255} 3 ${long:0:256} 4 "$(printf '/%.0s' $(seq 100))" 5 > $T/put
        rm -r $R
        names=$(ls -A $T/rows)
        below $(wc -L <<< "$names") 256
        holds_bytes $T/rows/${long:0:255}/cf:q 3
        always 'is "$(for name in $names; do cat $T/rows/$name/cf:q; echo; done | sort | xargs)" "1 2 3 4 5"'
        rm -r $T/rows/*
        holds $T/scan/count 0
    "#);
}

#[test]
fn a_long_qualifier_is_read_and_written_through_its_alias() {
    run(r#"
        long=$(printf '长%.0s' $(seq 700))
        printf 'r2\tcf:%s\told\n' $long > $T/put
        cell=$T/rows/r2/$(ls $T/rows/r2)
        echo new > $cell
        always 'history_is $cell old new; is $(cut -f 2 $T/scan/prefix=r2/cells.tsv | uniq) cf:$long'
    "#);
}

#[test]
fn every_byte_makes_a_distinct_readable_name() {
    run(r#"
        rm -r $R
        for byte in $(seq 0 255); do printf '\\x%02X\tcf:q\t%d\\n\n' $byte $byte; done > $T/put
        find $T/rows -type f -exec cat {} + | sort -n | cmp - <(seq 0 255)
    "#);
}

#[test]
fn a_key_over_the_limit_is_refused() {
    run(r#"
        printf '%s\tcf:q\tv\n' $(printf 'k%.0s' $(seq 32768)) > line
        refused 'cat line > $T/put' 'limit'
    "#);
}
