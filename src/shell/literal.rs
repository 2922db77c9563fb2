//! Ruby's strings and numbers. Each function takes one from the start of `rest`.

use crate::model::text::Printable;

pub(super) enum Stop {
    /// The text ends within a statement, which would go on with this.
    Unfinished(&'static str),
    Fault(String),
}

pub(super) type Parsed<T> = Result<T, Stop>;

pub(super) fn beyond(ruby: &str) -> Stop {
    Stop::Fault(format!(
        "{ruby} is Ruby that this shell does not run: it takes HBase's commands, with literals as arguments"
    ))
}

pub(super) fn take_while<'a>(rest: &mut &'a [u8], mut wanted: impl FnMut(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len()));
    taken
}

pub(super) fn eat(rest: &mut &[u8], start: &str) -> bool {
    rest.strip_prefix(start.as_bytes()).map(|after| *rest = after).is_some()
}

/// Appends the bytes of a string in either kind of quotes.
pub(super) fn string(rest: &mut &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    let quote = next(rest)?;
    loop {
        out.extend_from_slice(take_while(rest, |byte| byte != quote && !b"\\#\r".contains(&byte)));
        match (next(rest)?, *rest) {
            (end, _) if end == quote => return Ok(()),
            (b'\r', [b'\n', ..]) => {}
            (b'\\', [b'\\' | b'\'', ..]) => out.push(next(rest)?),
            (b'\\', _) if quote == b'"' => escape(rest, out)?,
            (b'#', [b'{', ..] | [b'$' | b'@', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..]) if quote == b'"' => {
                return Err(beyond("interpolation (write \\# for a # itself)"));
            }
            (other, _) => out.push(other),
        }
    }
}

fn next(rest: &mut &[u8]) -> Parsed<u8> {
    rest.split_off_first().copied().ok_or(Stop::Unfinished("the closing quote"))
}

fn escape(rest: &mut &[u8], out: &mut Vec<u8>) -> Parsed<()> {
    if rest.first().is_some_and(|byte| (b'0'..=b'7').contains(byte)) {
        out.push(digits(rest, 8, 3)? as u8);
        return Ok(());
    }
    let mut push_character = |code| {
        let character =
            char::from_u32(code).ok_or_else(|| Stop::Fault(format!("\\u{code:X} is no character")))?;
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        Ok(())
    };
    let byte = match next(rest)? {
        b'u' if eat(rest, "{") => {
            while !eat(rest, "}") {
                push_character(digits(rest, 16, 6)?)?;
                take_while(rest, |byte| byte == b' ');
            }
            return Ok(());
        }
        b'u' => return push_character(digits(rest, 16, 4)?),
        b'x' => digits(rest, 16, 2)? as u8,
        b'\r' if eat(rest, "\n") => return Ok(()),
        b'\n' => return Ok(()),
        b'c' | b'C' | b'M' => return Err(beyond("an escape for a control or meta key (write \\xHH)")),
        letter => b"abefnrstv"
            .iter()
            .position(|&known| known == letter)
            .map_or(letter, |place| b"\x07\x08\x1b\x0c\n\r \t\x0b"[place]),
    };
    out.push(byte);
    Ok(())
}

fn digits(rest: &mut &[u8], radix: u32, most: usize) -> Parsed<u32> {
    let mut room = 0..most;
    let taken = take_while(rest, |byte| char::from(byte).is_digit(radix) && room.next().is_some());
    u32::from_str_radix(&String::from_utf8_lossy(taken), radix)
        .map_err(|_| Stop::Fault("\\x and \\u need hex digits after them".to_owned()))
}

/// Returns the number as Ruby would print it.
pub(super) fn number(rest: &mut &[u8]) -> Parsed<String> {
    let mut previous = b'e';
    let typed = take_while(rest, |byte| {
        let is_sign = b"+-".contains(&byte) && b"eE".contains(&previous);
        previous = byte;
        is_sign || byte.is_ascii_alphanumeric() || b"_.".contains(&byte)
    });
    let text = String::from_utf8_lossy(typed).replace('_', "");
    let (sign, digits) =
        text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |digits| (-1, digits));
    let integer = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i128::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => i128::from_str_radix(&digits[2..], 2),
        [b'0', b'0'..=b'9', ..] => {
            return Err(Stop::Fault(format!(
                "Ruby reads {text} as an octal number: put it in quotes, or drop the zeros"
            )));
        }
        _ => digits.parse(),
    };
    match (integer, text.parse::<f64>()) {
        (Ok(integer), _) => Ok((sign * integer).to_string()),
        (_, Ok(float)) if float.is_finite() && digits.contains(['.', 'e', 'E']) && !digits.ends_with('.') => {
            Ok(spell_float(float))
        }
        _ => Err(beyond(&format!("'{}'", Printable(typed)))),
    }
}

/// Rust turns to an exponent at the same sizes as Ruby, but writes `1e-5` for `1.0e-05`.
fn spell_float(float: f64) -> String {
    let text = format!("{float:?}");
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let (sign, exponent) = exponent.strip_prefix('-').map_or(('+', exponent), |exponent| ('-', exponent));
    format!("{digits}{}e{sign}{exponent:0>2}", if digits.contains('.') { "" } else { ".0" })
}
