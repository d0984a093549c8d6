//! Expressions as C, with the parentheses that they need, and those that a reader needs around
//! mixed operators.

use super::Printer;
use vouch_front::ast::{BinaryOp, Expr, ExprKind, TypeName, TypeOrExpr, UnaryOp};

const ASSIGNMENT: u8 = 1;
const CONDITIONAL: u8 = 2;
const ADDITIVE: u8 = 11;
const UNARY: u8 = 13;
const POSTFIX: u8 = 14;

/// The operator's sign and its precedence.
fn binary(op: BinaryOp) -> (&'static str, u8) {
    use BinaryOp::*;
    match op {
        Comma => (",", 0),
        LogicalOr => ("||", 3),
        LogicalAnd => ("&&", 4),
        BitOr => ("|", 5),
        BitXor => ("^", 6),
        BitAnd => ("&", 7),
        Eq => ("==", 8),
        Ne => ("!=", 8),
        Lt => ("<", 9),
        Gt => (">", 9),
        Le => ("<=", 9),
        Ge => (">=", 9),
        Shl => ("<<", 10),
        Shr => (">>", 10),
        Add => ("+", ADDITIVE),
        Sub => ("-", ADDITIVE),
        Mul => ("*", 12),
        Div => ("/", 12),
        Rem => ("%", 12),
    }
}

fn precedence(expr: &Expr) -> u8 {
    use ExprKind::*;
    match expr.kind {
        Binary(op, ..) => binary(op).1,
        Assign(..) => ASSIGNMENT,
        Conditional { .. } => CONDITIONAL,
        Unary(UnaryOp::PostIncrement | UnaryOp::PostDecrement, _) => POSTFIX,
        Unary(..) | Cast(..) | Sizeof(_) | Alignof(_) | LabelAddress(_) => UNARY,
        _ => POSTFIX,
    }
}

impl Printer<'_> {
    pub fn expression(&mut self, expr: &Expr) {
        self.at_least(0, expr);
    }

    pub fn assignment(&mut self, expr: &Expr) {
        self.at_least(ASSIGNMENT, expr);
    }

    pub fn constant(&mut self, expr: &Expr) {
        self.at_least(CONDITIONAL, expr);
    }

    pub fn arguments(&mut self, arguments: &[Expr]) {
        self.put("(");
        self.list(arguments, Self::assignment);
        self.put(")");
    }

    pub fn applied(&mut self, keyword: &str, operand: &TypeOrExpr) {
        self.put(keyword);
        self.put("(");
        match operand {
            TypeOrExpr::Type(ty) => self.type_name(ty),
            TypeOrExpr::Expr(expr) => self.expression(expr),
        }
        self.put(")");
    }

    /// Prints the expression, in parentheses if its precedence is below `lowest`.
    fn at_least(&mut self, lowest: u8, expr: &Expr) {
        let is_looser = precedence(expr) < lowest;
        self.put(if is_looser { "(" } else { "" });
        self.bare(expr);
        self.put(if is_looser { ")" } else { "" });
    }

    /// An operator, apart from a like one before it: `- -x` is not `--x`.
    fn prefix(&mut self, sign: &str) {
        if self
            .text
            .last()
            .is_some_and(|&last| b"+-&".contains(&last) && sign.as_bytes()[0] == last)
        {
            self.put(" ");
        }
        self.put(sign);
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) {
        let sign = match op {
            UnaryOp::Plus => "+",
            UnaryOp::Minus => "-",
            UnaryOp::Not => "!",
            UnaryOp::Complement => "~",
            UnaryOp::Address => "&",
            UnaryOp::Deref => "*",
            UnaryOp::PreIncrement | UnaryOp::PostIncrement => "++",
            UnaryOp::PreDecrement | UnaryOp::PostDecrement => "--",
            UnaryOp::Real => "__real__ ",
            UnaryOp::Imag => "__imag__ ",
        };
        if matches!(op, UnaryOp::PostIncrement | UnaryOp::PostDecrement) {
            self.at_least(POSTFIX, operand);
            self.put(sign);
        } else {
            self.prefix(sign);
            self.at_least(UNARY, operand);
        }
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) {
        use BinaryOp::*;
        let (sign, level) = binary(op);
        let lowest = match op {
            LogicalOr | LogicalAnd => binary(Eq).1,
            BitOr | BitXor | BitAnd | Shl | Shr => UNARY,
            Eq | Ne | Lt | Gt | Le | Ge => ADDITIVE,
            _ => level,
        };
        let chains =
            matches!(left.kind, ExprKind::Binary(inner, ..) if inner == op) && lowest != ADDITIVE;
        self.at_least(if chains { level } else { lowest }, left);
        self.put(if op == Comma { "" } else { " " });
        self.put(sign);
        self.put(" ");
        self.at_least(lowest.max(level + 1), right);
    }

    fn bare(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Ident(name) | ExprKind::Number(name) | ExprKind::Char(name) => {
                self.name(*name)
            }
            ExprKind::String(literal) => self.string(literal),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Assign(op, target, value) => {
                self.at_least(UNARY, target);
                self.put(" ");
                self.put(op.map_or("", |op| binary(op).0));
                self.put("= ");
                self.assignment(value);
            }
            ExprKind::Conditional {
                condition,
                then,
                otherwise,
            } => {
                self.at_least(CONDITIONAL + 1, condition);
                self.put(" ?");
                if let Some(then) = then {
                    self.put(" ");
                    self.at_least(CONDITIONAL + 1, then);
                    self.put(" ");
                }
                self.put(": ");
                self.constant(otherwise);
            }
            ExprKind::Call(callee, arguments) => {
                self.at_least(POSTFIX, callee);
                self.arguments(arguments);
            }
            ExprKind::Index(base, index) => {
                self.at_least(POSTFIX, base);
                self.put("[");
                self.expression(index);
                self.put("]");
            }
            ExprKind::Member { base, field, arrow } => {
                self.at_least(POSTFIX, base);
                self.put(if *arrow { "->" } else { "." });
                self.name(field.name);
            }
            ExprKind::Cast(ty, operand) => {
                self.cast(ty);
                self.at_least(UNARY, operand);
            }
            ExprKind::CompoundLiteral(ty, list) => {
                self.cast(ty);
                self.initializer_list(list);
            }
            ExprKind::Sizeof(operand) => self.applied("sizeof", operand),
            ExprKind::Alignof(operand) => self.applied("__alignof__", operand),
            ExprKind::LabelAddress(label) => {
                self.prefix("&&");
                self.name(label.name);
            }
            kind => {
                self.extension(kind);
                self.put(")");
            }
        }
    }

    fn cast(&mut self, ty: &TypeName) {
        self.put("(");
        self.type_name(ty);
        self.put(")");
    }

    /// The forms that end in a parenthesis, without it.
    fn extension(&mut self, kind: &ExprKind) {
        match kind {
            ExprKind::Statements(block) => {
                self.put("(");
                self.block(block);
            }
            ExprKind::Generic(subject, arms) => {
                self.put("_Generic(");
                self.assignment(subject);
                self.put(", ");
                self.list(arms, |this, arm| {
                    match &arm.ty {
                        Some(ty) => this.type_name(ty),
                        None => this.put("default"),
                    }
                    this.put(": ");
                    this.assignment(&arm.value);
                });
            }
            ExprKind::VaArg(list, ty) => {
                self.put("__builtin_va_arg(");
                self.assignment(list);
                self.put(", ");
                self.type_name(ty);
            }
            ExprKind::Offsetof(ty, path) => {
                self.put("__builtin_offsetof(");
                self.type_name(ty);
                self.put(", ");
                for (index, designator) in path.iter().enumerate() {
                    self.designator(designator, if index == 0 { "" } else { "." });
                }
            }
            ExprKind::TypesCompatible(left, right) => {
                self.put("__builtin_types_compatible_p(");
                self.list(&[left, right], |this, ty| this.type_name(ty));
            }
            ExprKind::Choose {
                condition,
                then,
                otherwise,
            } => {
                self.put("__builtin_choose_expr(");
                self.list(&[condition, then, otherwise], |this, operand| {
                    this.assignment(operand)
                });
            }
            _ => unreachable!("`bare` prints every other expression"),
        }
    }
}
