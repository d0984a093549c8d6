//! Tokens: sixteen bytes each, and free to copy.

use crate::{Name, Names, Span};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: u8,
    /// The spelling, unless the kind says otherwise. Punctuators have none.
    pub name: Name,
    pub span: Span,
}

/// Blanks or a comment come before it.
pub const SPACE: u8 = 1;
pub const LINE_START: u8 = 2;
/// It named a macro during that macro's own expansion, and is never expanded (C17 6.10.3.4).
pub const PAINTED: u8 = 4;
pub const DIGRAPH: u8 = 8;
/// In a macro's body: `#` comes before it.
pub const STRINGIFY: u8 = 16;
/// In a macro's body: `##` comes after it.
pub const PASTE: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Ident,
    Number,
    Char,
    String,
    Punct(Punct),
    /// A stray character, or an unmatched quote with the rest of its line.
    Other,
    /// The end of the file, the directive or the macro argument being read.
    End,
    /// A whole pragma. The name is its text; for the parser, it is an index into the pragmas.
    Pragma,
    /// Only the parser has these.
    Keyword(Keyword),
    /// Several items of an initialiser list, for the parser. The name is an index into those that
    /// were packed.
    Packed,
    /// In a macro's body. The name is the parameter's index.
    Parameter,
    /// In a macro's body. The name is the number of tokens that were between its parentheses, which
    /// follow it.
    VaOpt,
    /// An empty operand of `##` (C17 6.10.3.3).
    Placemarker,
    /// Follows the expansion of the named macro.
    MacroEnd,
}

impl Token {
    pub fn new(kind: TokenKind, name: Name, span: Span) -> Token {
        Token {
            kind,
            flags: 0,
            name,
            span,
        }
    }

    pub fn marker(kind: TokenKind, span: Span) -> Token {
        Token::new(kind, Name::default(), span)
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    pub fn is_word(self, word: Name) -> bool {
        self.kind == TokenKind::Ident && self.name == word
    }

    pub fn spelling(self, names: &Names) -> &[u8] {
        match self.kind {
            TokenKind::Punct(punct) if self.has(DIGRAPH) => punct.digraph().as_bytes(),
            TokenKind::Punct(punct) => punct.spelling().as_bytes(),
            TokenKind::Ident
            | TokenKind::Keyword(_)
            | TokenKind::Number
            | TokenKind::Char
            | TokenKind::String
            | TokenKind::Other => names.bytes(self.name),
            TokenKind::End
            | TokenKind::Pragma
            | TokenKind::Parameter
            | TokenKind::VaOpt
            | TokenKind::Placemarker
            | TokenKind::Packed
            | TokenKind::MacroEnd => b"",
        }
    }

    /// For messages.
    pub fn describe(self, names: &Names) -> String {
        match self.kind {
            TokenKind::End => "the end of the input".to_owned(),
            TokenKind::Pragma => "'#pragma'".to_owned(),
            TokenKind::String => "a string literal".to_owned(),
            _ => format!("'{:.80}'", String::from_utf8_lossy(self.spelling(names))),
        }
    }
}

/// The tokens as text, with one space wherever there was any between them.
pub fn spell(tokens: &[Token], names: &Names) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        if token.has(SPACE) && !text.is_empty() {
            text.push(b' ');
        }
        text.extend_from_slice(token.spelling(names));
    }
    text
}

macro_rules! punctuators {
    ($($variant:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($variant),* }

        impl Punct {
            pub fn spelling(self) -> &'static str {
                match self { $(Punct::$variant => $spelling),* }
            }
        }
    };
}

punctuators! {
    LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
    Dot "." Arrow "->" Ellipsis "..." Comma "," Colon ":" Semicolon ";" Question "?" Hash "#" HashHash "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Shl "<<" Shr ">>"
    Tilde "~" Bang "!" PlusPlus "++" MinusMinus "--" AmpAmp "&&" PipePipe "||"
    Lt "<" Gt ">" Le "<=" Ge ">=" EqEq "==" Ne "!="
    Eq "=" PlusEq "+=" MinusEq "-=" StarEq "*=" SlashEq "/=" PercentEq "%="
    AmpEq "&=" PipeEq "|=" CaretEq "^=" ShlEq "<<=" ShrEq ">>="
}

impl Punct {
    fn digraph(self) -> &'static str {
        match self {
            Punct::LBracket => "<:",
            Punct::RBracket => ":>",
            Punct::LBrace => "<%",
            Punct::RBrace => "%>",
            Punct::Hash => "%:",
            Punct::HashHash => "%:%:",
            _ => self.spelling(),
        }
    }

    /// The binary operator that this is, other than the comma, and how tightly it binds.
    pub fn binary_operator(self) -> Option<(crate::ast::BinaryOp, u8)> {
        use crate::ast::BinaryOp;
        Some(match self {
            Punct::Star => (BinaryOp::Mul, 10),
            Punct::Slash => (BinaryOp::Div, 10),
            Punct::Percent => (BinaryOp::Rem, 10),
            Punct::Plus => (BinaryOp::Add, 9),
            Punct::Minus => (BinaryOp::Sub, 9),
            Punct::Shl => (BinaryOp::Shl, 8),
            Punct::Shr => (BinaryOp::Shr, 8),
            Punct::Lt => (BinaryOp::Lt, 7),
            Punct::Gt => (BinaryOp::Gt, 7),
            Punct::Le => (BinaryOp::Le, 7),
            Punct::Ge => (BinaryOp::Ge, 7),
            Punct::EqEq => (BinaryOp::Eq, 6),
            Punct::Ne => (BinaryOp::Ne, 6),
            Punct::Amp => (BinaryOp::BitAnd, 5),
            Punct::Caret => (BinaryOp::BitXor, 4),
            Punct::Pipe => (BinaryOp::BitOr, 3),
            Punct::AmpAmp => (BinaryOp::LogicalAnd, 2),
            Punct::PipePipe => (BinaryOp::LogicalOr, 1),
            _ => return None,
        })
    }
}

macro_rules! keywords {
    ($($variant:ident $($spelling:literal)+)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($variant),* }

        pub const KEYWORDS: &[(&str, Keyword)] = &[$($(($spelling, Keyword::$variant)),+),*];
    };
}

keywords! {
    Typedef "typedef" Extern "extern" Static "static" Auto "auto" Register "register"
    ThreadLocal "_Thread_local" "__thread"
    Inline "inline" "__inline" "__inline__" Noreturn "_Noreturn" Alignas "_Alignas"
    Const "const" "__const" "__const__" Volatile "volatile" "__volatile" "__volatile__"
    Restrict "restrict" "__restrict" "__restrict__" Atomic "_Atomic"
    Void "void" Bool "_Bool" Char "char" Short "short" Int "int" Long "long" Int128 "__int128" "__int128__"
    Float "float" Double "double" Signed "signed" "__signed" "__signed__" Unsigned "unsigned"
    Complex "_Complex" "__complex" "__complex__" VaList "__builtin_va_list" AutoType "__auto_type"
    Struct "struct" Union "union" Enum "enum" Typeof "typeof" "__typeof" "__typeof__"
    UnsupportedType "_Imaginary" "_Decimal32" "_Decimal64" "_Decimal128" "_Float16" "_Fract" "_Accum" "_Sat"
    Attribute "__attribute__" "__attribute" Extension "__extension__" Asm "asm" "__asm" "__asm__"
    StaticAssert "_Static_assert" Label "__label__"
    If "if" Else "else" Switch "switch" Case "case" Default "default" While "while" Do "do" For "for"
    Goto "goto" Continue "continue" Break "break" Return "return"
    Sizeof "sizeof" Alignof "_Alignof" "__alignof" "__alignof__" Generic "_Generic"
    Real "__real" "__real__" Imag "__imag" "__imag__"
    VaArg "__builtin_va_arg" Offsetof "__builtin_offsetof"
    TypesCompatible "__builtin_types_compatible_p" ChooseExpr "__builtin_choose_expr"
}
